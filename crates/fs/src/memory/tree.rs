//! Files and folders in memory, each as it is seen now and as it would survive a power cut.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::Arc;

use fastrand::Rng;

/// The unit in which unsynced bytes survive or are lost. Far smaller than a real sector, so that short writes tear.
const SECTOR: usize = 32;

/// A file or a folder, whatever its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    File(usize),
    Folder(usize),
}

/// A name in a folder.
type Slot = (usize, OsString);

/// What one call did to names. It survives whole or not at all.
type Change = Vec<(Slot, Option<Node>)>;

#[derive(Clone, Debug, Default)]
pub(super) struct File {
    pub bytes: Arc<Vec<u8>>,
    synced: usize,
    /// Ranges whose sync failed. As on Linux, they still read back, but no later sync writes them.
    abandoned: Vec<Range<usize>>,
}

impl File {
    pub fn append(&mut self, bytes: &[u8]) {
        Arc::make_mut(&mut self.bytes).extend_from_slice(bytes);
    }

    pub fn sync(&mut self) {
        self.synced = self.bytes.len();
    }

    pub fn fail_sync(&mut self) {
        self.abandoned.push(self.synced..self.bytes.len());
    }

    fn cut_power(&mut self, luck: Option<&mut Rng>) {
        if self.synced == self.bytes.len() && self.abandoned.is_empty() {
            return;
        }
        let bytes = Arc::make_mut(&mut self.bytes);
        self.abandoned.drain(..).for_each(|range| bytes[range].fill(0));
        match luck {
            None => bytes.truncate(self.synced),
            Some(rng) => {
                if rng.bool() {
                    bytes.truncate(rng.usize(self.synced..=bytes.len()));
                }
                if rng.bool() {
                    bytes[self.synced..].chunks_mut(SECTOR).filter(|_| rng.bool()).for_each(|sector| sector.fill(0));
                }
            }
        }
        self.sync();
    }
}

#[derive(Clone, Debug, Default)]
struct Folder {
    seen: BTreeMap<OsString, Node>,
    durable: BTreeMap<OsString, Node>,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub files: Vec<File>,
    /// The first is the root, which is also the working folder.
    folders: Vec<Folder>,
    unsynced: Vec<Change>,
}

impl Default for Tree {
    fn default() -> Self {
        Self { files: Vec::new(), folders: vec![Folder::default()], unsynced: Vec::new() }
    }
}

impl Tree {
    pub fn node(&self, path: &Path) -> io::Result<Node> {
        self.walk(&names(path))
    }

    pub fn file(&self, path: &Path) -> io::Result<usize> {
        match self.node(path)? {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    pub fn entries(&self, dir: &Path) -> io::Result<&BTreeMap<OsString, Node>> {
        Ok(&self.folders[as_folder(self.node(dir)?)?].seen)
    }

    pub fn create_file(&mut self, path: &Path) -> io::Result<usize> {
        let (slot, file) = (self.free_slot(path)?, self.files.len());
        self.files.push(File::default());
        self.change(vec![(slot, Some(Node::File(file)))]);
        Ok(file)
    }

    pub fn create_folder(&mut self, path: &Path) -> io::Result<()> {
        let (slot, folder) = (self.free_slot(path)?, self.folders.len());
        self.folders.push(Folder::default());
        self.change(vec![(slot, Some(Node::Folder(folder)))]);
        Ok(())
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let (node, target) = (self.node(from)?, self.slot(to)?);
        match (node, self.node(to)) {
            (Node::File(_), Ok(Node::Folder(_))) => return Err(ErrorKind::IsADirectory.into()),
            (Node::Folder(_), Ok(_)) => self.check_empty(to)?,
            _ => {}
        }
        self.change(vec![(self.slot(from)?, None), (target, Some(node))]);
        Ok(())
    }

    pub fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        self.file(path)?;
        self.change(vec![(self.slot(path)?, None)]);
        Ok(())
    }

    pub fn remove_folder(&mut self, path: &Path) -> io::Result<()> {
        self.check_empty(path)?;
        self.change(vec![(self.slot(path)?, None)]);
        Ok(())
    }

    pub fn sync_folder(&mut self, dir: &Path) -> io::Result<()> {
        let synced = as_folder(self.node(dir)?)?;
        self.make_durable(|change| change.iter().any(|((folder, _), _)| *folder == synced));
        Ok(())
    }

    /// Drops what is not synced: all of it, or the share that `luck` picks.
    pub fn cut_power(&mut self, mut luck: Option<Rng>) {
        if let Some(rng) = &mut luck {
            self.make_durable(|_| rng.bool());
        }
        self.unsynced.clear();
        self.folders.iter_mut().for_each(|folder| folder.seen.clone_from(&folder.durable));
        self.files.iter_mut().for_each(|file| file.cut_power(luck.as_mut()));
    }

    /// Makes the chosen changes durable, with the earlier ones to the same names, which they build on.
    fn make_durable(&mut self, mut chosen: impl FnMut(&Change) -> bool) {
        let mut settled = BTreeSet::new();
        let mut left = Vec::new();
        while let Some(change) = self.unsynced.pop() {
            if !chosen(&change) && !change.iter().any(|(slot, _)| settled.contains(slot)) {
                left.push(change);
                continue;
            }
            // Newest first, so the first word on a name is the last that was said.
            for (slot, node) in change.into_iter().rev() {
                if settled.insert(slot.clone()) {
                    set(&mut self.folders[slot.0].durable, slot.1, node);
                }
            }
        }
        left.reverse();
        self.unsynced = left;
    }

    fn change(&mut self, change: Change) {
        for ((folder, name), node) in &change {
            set(&mut self.folders[*folder].seen, name.clone(), *node);
        }
        self.unsynced.push(change);
    }

    fn walk(&self, names: &[&OsStr]) -> io::Result<Node> {
        names.iter().try_fold(Node::Folder(0), |node, &name| {
            self.folders[as_folder(node)?].seen.get(name).copied().ok_or_else(|| ErrorKind::NotFound.into())
        })
    }

    fn slot(&self, path: &Path) -> io::Result<Slot> {
        let mut names = names(path);
        let name = names.pop().ok_or(ErrorKind::InvalidInput)?;
        Ok((as_folder(self.walk(&names)?)?, name.to_owned()))
    }

    fn free_slot(&self, path: &Path) -> io::Result<Slot> {
        if self.node(path).is_ok() { Err(ErrorKind::AlreadyExists.into()) } else { self.slot(path) }
    }

    fn check_empty(&self, dir: &Path) -> io::Result<()> {
        if self.entries(dir)?.is_empty() { Ok(()) } else { Err(ErrorKind::DirectoryNotEmpty.into()) }
    }
}

fn as_folder(node: Node) -> io::Result<usize> {
    match node {
        Node::Folder(folder) => Ok(folder),
        Node::File(_) => Err(ErrorKind::NotADirectory.into()),
    }
}

fn set(entries: &mut BTreeMap<OsString, Node>, name: OsString, node: Option<Node>) {
    match node {
        Some(node) => entries.insert(name, node),
        None => entries.remove(&name),
    };
}

fn names(path: &Path) -> Vec<&OsStr> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name),
            Component::ParentDir => _ = names.pop(),
            _ => {}
        }
    }
    names
}
