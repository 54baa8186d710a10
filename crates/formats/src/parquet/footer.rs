//! Reads and checks a Parquet file's footer.

use std::ops::Range;

use parquet::basic::Repetition;
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::fault::{Fault, contain};
use super::nested::Nesting;
use super::snappy::Pool;
use super::source::Source;
use super::spelling::Spelling;

/// The two marks, and the footer's length.
const FRAME_SIZE: u64 = 12;
const MAX_GROUP_ROWS: i64 = 1 << 40;

/// A top-level column.
pub(super) struct Field {
    /// The column chunks that hold it.
    pub(super) leaves: Range<usize>,
    pub(super) spellings: Vec<Spelling>,
    pub(super) nesting: Option<Nesting>,
    /// The buffers for its pages, if it is flat.
    pub(super) pool: Pool,
}

/// Why a footer cannot be used.
pub(super) enum BadFooter {
    Fault(Fault),
    /// The whole message.
    Refused(String),
}

impl<T: Into<Fault>> From<T> for BadFooter {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

pub(super) fn read(source: &Source) -> Result<(ParquetMetaData, Vec<Field>), BadFooter> {
    let refuse = |cause: &str| Err(BadFooter::Refused(cause.to_owned()));
    let end = source.len().checked_sub(FRAME_SIZE).map(|_| source.get_bytes(source.len() - 4, 4)).transpose()?;
    let encrypted = "this Parquet file is encrypted: write it again without encryption";
    match end.as_deref() {
        Some(b"PAR1") => {}
        Some(b"PARE") => return refuse(encrypted),
        _ => return refuse("this Parquet file has no footer: it is truncated, or is still being written"),
    }
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
    let metadata = contain(|| Ok(reader.parse_and_finish(source)?))?;
    let fields = fields(metadata.file_metadata().schema_descr())?;
    if fields.is_empty() {
        return refuse("this Parquet file has no columns");
    }
    if metadata.row_groups().iter().flat_map(|group| group.columns()).any(|chunk| chunk.file_path().is_some()) {
        return refuse("this Parquet file only describes other files: give those");
    }
    check_rows(&metadata, &fields)?;
    Ok((metadata, fields))
}

fn fields(schema: &SchemaDescriptor) -> Result<Vec<Field>, BadFooter> {
    let mut next_leaf = 0;
    let roots = schema.root_schema().get_fields().iter().enumerate();
    roots
        .map(|(index, root)| {
            let is_own = |leaf: &usize| schema.get_column_root_idx(*leaf) == index;
            let leaves = next_leaf..next_leaf + (next_leaf..schema.num_columns()).take_while(is_own).count();
            next_leaf = leaves.end;
            contain(|| field(schema, root, leaves)).map_err(|fault| match fault {
                Fault::Damaged(cause) => BadFooter::Refused(format!(
                    "column {} cannot be read, because {cause}: leave it out, or write it as text",
                    root.name().escape_debug()
                )),
                fault => fault.into(),
            })
        })
        .collect()
}

fn field(schema: &SchemaDescriptor, root: &Type, leaves: Range<usize>) -> Result<Field, Fault> {
    let spellings = schema.columns()[leaves.clone()].iter().map(|leaf| Spelling::of(leaf).map_err(Fault::Damaged));
    let is_flat = root.is_primitive() && root.get_basic_info().repetition() != Repetition::REPEATED;
    let nesting = if is_flat { None } else { Some(Nesting::of(root)?) };
    Ok(Field { spellings: spellings.collect::<Result<_, _>>()?, leaves, nesting, pool: Pool::default() })
}

/// A footer has no checksum, so a wrong count would lose rows unseen. It has each count several times.
fn check_rows(metadata: &ParquetMetaData, fields: &[Field]) -> Result<(), Fault> {
    let leaves = metadata.file_metadata().schema_descr().num_columns();
    let groups_agree = metadata.row_groups().iter().all(|group| {
        let rows = group.num_rows();
        let is_whole = |field: &Field| field.nesting.is_some() || group.column(field.leaves.start).num_values() == rows;
        (0..=MAX_GROUP_ROWS).contains(&rows) && group.num_columns() == leaves && fields.iter().all(is_whole)
    });
    let total: i128 = metadata.row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
    // Some old writers left the file's count at zero.
    if !groups_agree || ![0, total].contains(&metadata.file_metadata().num_rows().into()) {
        return Err(Fault::damaged("its counts of rows disagree"));
    }
    Ok(())
}
