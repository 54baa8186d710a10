use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

pub(crate) const DEFAULT_NAMESPACE: &str = "default";

/// A table's name by HBase's rules: `namespace:table`, or `table` alone in the namespace `default`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TableName {
    namespace: String,
    qualifier: String,
}

impl TableName {
    /// The part before the colon.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The part after the colon.
    pub fn qualifier(&self) -> &str {
        &self.qualifier
    }
}

impl FromStr for TableName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let (namespace, qualifier) = name.rsplit_once(':').unwrap_or((DEFAULT_NAMESPACE, name));
        check_namespace(namespace)
            .and_then(|()| check_part("table", qualifier, "_-."))
            .map_err(|problem| Error::BadTableName { name: name.to_owned(), problem })?;
        Ok(Self { namespace: namespace.to_owned(), qualifier: qualifier.to_owned() })
    }
}

pub(crate) fn check_namespace(name: &str) -> Result<(), String> {
    check_part("namespace", name, "_")
}

fn check_part(what: &str, part: &str, punctuation: &str) -> Result<(), String> {
    // HBase tests UTF-16 units one by one, so it takes no letter that needs two.
    let is_legal = |c: char| c.is_alphabetic() && c.len_utf16() == 1 || c.is_ascii_digit() || punctuation.contains(c);
    if part.is_empty() {
        Err(format!("the {what} is empty"))
    } else if let Some(illegal) = part.chars().find(|&c| !is_legal(c)) {
        Err(format!("a {what} may hold letters, digits and {punctuation:?}, but not {illegal:?}"))
    } else if part.starts_with(['-', '.']) {
        Err(format!("a {what} may not start with '-' or '.'"))
    } else if part == "zookeeper" {
        Err("HBase reserves the name zookeeper".to_owned())
    } else {
        Ok(())
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            DEFAULT_NAMESPACE => f.pad(&self.qualifier),
            namespace => f.pad(&format!("{namespace}:{}", self.qualifier)),
        }
    }
}

impl TryFrom<String> for TableName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<TableName> for String {
    fn from(name: TableName) -> Self {
        name.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_hbase() {
        for good in ["t", "ns:t", "_n1:a-b.c_", "通话:記錄", "1"] {
            assert_eq!(good.parse::<TableName>().unwrap().to_string(), good);
        }
        for bad in
            ["", ":t", "n:", "a:b:c", "n-s:t", "n.s:t", ".t", "-t", "a b", "a/b", "zookeeper", "zookeeper:t", "𐐀"]
        {
            assert!(bad.parse::<TableName>().is_err(), "{bad}");
        }
        assert_eq!("default:t".parse::<TableName>().unwrap(), "t".parse().unwrap());
    }
}
