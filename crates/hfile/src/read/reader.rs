//! Opening a file, and what can be asked of it without a cursor.

use std::fmt::{self, Debug};
use std::path::Path;
use std::sync::Arc;

use hbulk_fs::ReadFile;

use super::FileInfo;
use super::blocks::{Blocks, damaged, unsupported};
use super::cache::{Block, BlockCache, BlockKey, User, unique_id};
use super::filter::Filter;
use super::path::IndexPath;
use crate::buffer::Buffer;
use crate::encoding::Layout;
use crate::error::{Parsed, require};
use crate::format::block::{BlockKind, Place};
use crate::format::bloom::{BloomMeta, column_key};
use crate::format::index::{IndexBlock, MAX_LEVELS, MidKey};
use crate::format::key::Key;
use crate::format::pairs::{self, Pairs};
use crate::format::trailer::{COMPARATORS, TRAILER_LEN, Trailer, VERSION};
use crate::format::wire::Input;
use crate::{BloomKind, Compression, Encoding, Result, escape};

/// An open file. Threads share it, each with a [`Cursor`](crate::Cursor) of its own.
pub struct Reader {
    pub(super) blocks: Blocks,
    pub(super) trailer: Trailer,
    pub(super) pairs: Pairs,
    pub(super) layout: Layout,
    pub(super) root: IndexBlock,
    pub(super) mid_key: Option<MidKey>,
    pub(super) meta_index: IndexBlock,
    pub(super) filter: Option<Filter>,
    pub(super) delete_filter: Option<Filter>,
    pub(super) cache: Option<Arc<BlockCache>>,
    /// Tells its blocks from those of other readers in the cache.
    id: u64,
    info: FileInfo,
}

impl Reader {
    /// Reads the end of a file: its trailer, its file info and the roots of its indexes.
    pub fn open(file: Arc<dyn ReadFile>) -> Result<Self> {
        let (trailer, compression) = read_trailer(&*file)?;
        file.will_read(trailer.root_index_offset, file.size().saturating_sub(trailer.root_index_offset) as usize);
        let blocks = Blocks { file, compression };
        let mut tail = Tail { blocks: &blocks, offset: trailer.root_index_offset };
        let (root, mid_key) = tail.read(BlockKind::RootIndex, |payload| parse_root(payload, &trailer))?;
        let meta_index = tail.read(BlockKind::RootIndex, |payload| {
            let mut input = Input(payload);
            let index = IndexBlock::parse_root(&mut input, trailer.meta_blocks as usize)?;
            require(input.0.is_empty(), "the meta index has more entries than the trailer says").map(|()| index)
        })?;
        require(tail.offset == trailer.file_info_offset, "the trailer misplaces the file info")
            .map_err(blocks.damage(blocks.end()))?;
        let pairs = tail.read(BlockKind::FileInfo, Pairs::parse)?;
        let bloom = tail.read_bloom(BlockKind::BloomMeta)?;
        let delete_bloom = tail.read_bloom(BlockKind::DeleteBloomMeta)?;
        require(tail.offset == blocks.end(), "the trailer belongs here").map_err(blocks.damage(tail.offset))?;

        let encoding = match pairs.get(pairs::ENCODING).map(|name| escape(name).to_string()) {
            Some(name) => name.parse().map_err(|_| unsupported(&*blocks.file, format!("the block encoding {name}")))?,
            None => Encoding::None,
        };
        let mut info = describe(&blocks, &trailer, &root, &pairs, encoding, bloom.as_ref())
            .map_err(blocks.damage(trailer.file_info_offset))?;
        info.meta_blocks = meta_index.iter().map(|(_, name)| name.to_vec()).collect();
        if compression == Compression::Zstd {
            info.zstd_layout = Some(blocks.zstd_layout(trailer.file_info_offset)?);
        }
        let layout = Layout {
            encoding,
            has_tags: info.has_tags_field,
            compressed_tags: pairs.get(pairs::TAGS_COMPRESSED).is_some_and(|flag| flag != [0]),
            has_mvcc: info.has_mvcc_field,
        };
        let filter = bloom.filter(|_| info.bloom != BloomKind::None);
        let filter = filter.map(|meta| Filter::new(meta, pairs.get(pairs::LAST_BLOOM_KEY)));
        let delete_filter = delete_bloom.map(|meta| Filter::new(meta, None));
        let (cache, id) = (None, unique_id());
        Ok(Self { blocks, trailer, pairs, layout, root, mid_key, meta_index, filter, delete_filter, cache, id, info })
    }

    /// Keeps its index blocks in a cache, and the data blocks that [cursors ask for](crate::Cursor::with_caching).
    /// [`verify`](Self::verify) still reads the file.
    pub fn with_cache(self, cache: Arc<BlockCache>) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// What the file says about itself.
    pub fn info(&self) -> &FileInfo {
        &self.info
    }

    /// The path that the file was opened by.
    pub fn path(&self) -> &Path {
        self.blocks.file.path()
    }

    /// As [`ReadFile::release_memory`].
    pub fn release_memory(&self) {
        self.blocks.file.release_memory();
    }

    /// False if the Bloom filter rules out any cell in a row.
    pub fn may_contain_row(&self, row: &[u8]) -> Result<bool> {
        self.row_filter(row).map_or(Ok(true), |(filter, key)| filter.has_row(&self.blocks, key))
    }

    /// The filter that knows rows, if there is one, and what it knows this row by.
    pub(super) fn row_filter<'a>(&self, row: &'a [u8]) -> Option<(&Filter, &'a [u8])> {
        let prefix = self.info.bloom_prefix_len.and_then(|len| row.get(..len)).unwrap_or(row);
        self.filter.as_ref().filter(|filter| !filter.meta.by_column).map(|filter| (filter, prefix))
    }

    /// False if the Bloom filter rules out both a cell in a column and a marker for the row's whole family.
    pub fn may_contain_column(&self, row: &[u8], qualifier: &[u8]) -> Result<bool> {
        match &self.filter {
            Some(filter) if filter.meta.by_column => {
                let mut scratch = Buffer::default();
                let mut has = |qualifier| filter.has_column(&self.blocks, column_key(row, qualifier), &mut scratch);
                Ok(has(qualifier)? || has(&[])?)
            }
            _ => self.may_contain_row(row),
        }
    }

    /// The content of a meta block, which is whatever its writer put there.
    pub fn meta_block(&self, name: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some((place, _)) = self.meta_index.iter().find(|(_, key)| *key == name) else { return Ok(None) };
        let mut payload = Buffer::default();
        self.blocks.read(place, BlockKind::Meta, &mut payload)?;
        Ok(Some(payload.to_vec()))
    }

    /// Ascending row keys that cut the file into about `pieces` parts of equal size, or fewer if it has few blocks.
    /// All are above the first row, and they need not be rows of the file.
    pub fn sample_rows(&self, pieces: usize) -> Result<Vec<Vec<u8>>> {
        let mut lower = None;
        for level in 1..self.info.index_levels {
            let upper = lower.as_ref().unwrap_or(&self.root);
            if upper.len() / 4 >= pieces {
                break;
            }
            let mut joined = IndexBlock::default();
            for entry in 0..upper.len() {
                self.index_block(upper, entry, level, None)?.iter().for_each(|(place, key)| joined.push(place, key));
            }
            joined.check_keys().map_err(self.blocks.damage(self.trailer.root_index_offset))?;
            lower = Some(joined);
        }
        let index = lower.as_ref().unwrap_or(&self.root);
        let pieces = pieces.min(index.len());
        let keys = (1..pieces).flat_map(|piece| Key::parse(index.key_bytes(piece * index.len() / pieces)));
        let mut rows: Vec<_> = keys.map(|key| key.row.to_vec()).filter(|row| *row > self.info.first_row).collect();
        rows.dedup();
        Ok(rows)
    }

    /// About how many bytes of the file lie before a row, by the index alone: 0 up to the first row, and past the last
    /// the end of the data. It never falls as the row rises.
    pub fn offset_of_row(&self, row: &[u8]) -> Result<u64> {
        if self.root.is_empty() || *row <= *self.info.first_row {
            return Ok(0);
        }
        let mut path = IndexPath::default();
        path.seek(self, Some(User::new()), |key| key <= Key::before_row(row))?;
        let (place, _) = path.data_block(self);
        Ok(if *row > *self.info.last_row { place.end() } else { place.offset })
    }

    pub(super) fn cache_key(&self, place: Place, kind: BlockKind) -> BlockKey {
        BlockKey { reader: self.id, place, kind }
    }

    pub(super) fn data_block(&self, place: Place, payload: &mut Buffer) -> Result<()> {
        self.blocks.read(place, self.layout.encoding.block_kind(), payload)
    }

    /// The index block that an entry of `parent` points to, `level` steps below the root.
    pub(super) fn index_block(
        &self,
        parent: &IndexBlock,
        entry: usize,
        level: usize,
        user: Option<User>,
    ) -> Result<Arc<IndexBlock>> {
        let kind =
            if level + 1 == self.info.index_levels { BlockKind::LeafIndex } else { BlockKind::IntermediateIndex };
        let (place, cache) = (parent.place(entry), self.cache.as_ref().zip(user.map(User::of_index)));
        let (key, damage) = (self.cache_key(place, kind), self.blocks.damage(place.offset));
        let block = if let Some(Block::Index(block)) = cache.and_then(|(cache, user)| cache.get(key, user)) {
            block
        } else {
            let mut payload = Buffer::default();
            self.blocks.read_alone(place, kind, &mut payload)?;
            let block = Arc::new(IndexBlock::parse_non_root(&payload).map_err(&damage)?);
            block.check_keys().map_err(&damage)?;
            cache.inspect(|(cache, user)| cache.insert(key, Block::Index(block.clone()), *user));
            block
        };
        require(block.key_bytes(0) == parent.key_bytes(entry), "the index block is listed under another key")
            .map_err(damage)?;
        Ok(block)
    }
}

impl Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.path()).finish()
    }
}

/// The blocks that are read on opening, which lie back to back.
struct Tail<'a> {
    blocks: &'a Blocks,
    offset: u64,
}

impl Tail<'_> {
    fn read<T>(&mut self, kind: BlockKind, parse: impl FnOnce(&[u8]) -> Parsed<T>) -> Result<T> {
        let ((_, place), mut payload) = (self.blocks.header(self.offset)?, Buffer::default());
        self.blocks.read(place, kind, &mut payload)?;
        self.offset = place.end();
        parse(&payload).map_err(self.blocks.damage(place.offset))
    }

    fn read_bloom(&mut self, kind: BlockKind) -> Result<Option<BloomMeta>> {
        if self.offset == self.blocks.end() || self.blocks.header(self.offset)?.0.kind != kind {
            return Ok(None);
        }
        self.read(kind, BloomMeta::parse)
    }
}

fn read_trailer(file: &dyn ReadFile) -> Result<(Trailer, Compression)> {
    let offset = file.size().saturating_sub(TRAILER_LEN as u64);
    let bytes = file.read_at(offset, (file.size() - offset) as usize)?;
    match bytes.last_chunk::<4>() {
        Some([_, version @ ..]) if *version == VERSION[1..] && bytes.len() == TRAILER_LEN => {}
        Some([_, 0, 0, major @ (1 | 2 | 4)]) => return Err(unsupported(file, format!("HFile version {major}"))),
        _ => return Err(damaged(file, offset, "it has no trailer, so it is cut short or is not an HFile")),
    }
    let trailer = Trailer::parse(&bytes).map_err(|flaw| damaged(file, offset, flaw))?;
    if trailer.encryption_key.is_some() {
        return Err(unsupported(file, "encryption"));
    }
    if let Some(name) = trailer.comparator.as_deref().filter(|name| trailer.cells > 0 && !COMPARATORS.contains(name)) {
        return Err(unsupported(file, format!("the key order {}", escape(name.as_bytes()))));
    }
    let codec = trailer.codec_name().map_err(|flaw| damaged(file, offset, flaw))?;
    let compression = codec.parse().map_err(|_| unsupported(file, format!("{codec} compression")))?;
    Ok((trailer, compression))
}

fn parse_root(payload: &[u8], trailer: &Trailer) -> Parsed<(IndexBlock, Option<MidKey>)> {
    const DISAGREE: &str = "the root index and the trailer disagree";
    let (mut input, levels) = (Input(payload), trailer.index_levels as usize);
    let root = IndexBlock::parse_root(&mut input, trailer.root_index_entries as usize)?;
    let mid_key = (levels > 1).then(|| MidKey::parse(&mut input)).transpose()?;
    require(input.0.is_empty() && (1..=MAX_LEVELS).contains(&levels), DISAGREE)?;
    require(root.is_empty() == (trailer.cells == 0), DISAGREE)?;
    root.check_keys()?;
    Ok((root, mid_key))
}

/// All of the [`FileInfo`] but the meta blocks and the Zstandard layout.
fn describe(
    blocks: &Blocks,
    trailer: &Trailer,
    root: &IndexBlock,
    pairs: &Pairs,
    encoding: Encoding,
    bloom: Option<&BloomMeta>,
) -> Parsed<FileInfo> {
    let (first, last) = if root.is_empty() {
        (Key::before_row(&[]), Key::before_row(&[]))
    } else {
        let last = pairs.get(pairs::LAST_KEY).ok_or("the file info lacks the last key")?;
        (Key::parse(root.key_bytes(0))?, Key::parse(last)?)
    };
    let (bloom, bloom_prefix_len) = match (pairs.get(pairs::BLOOM_TYPE), bloom.map(|meta| meta.by_column)) {
        (Some(b"ROW"), Some(false)) => (BloomKind::Row, None),
        (Some(b"ROWCOL"), Some(true)) => (BloomKind::RowCol, None),
        (Some(b"ROWPREFIX_FIXED_LENGTH"), Some(false)) => {
            (BloomKind::Row, Some(pairs.len32(pairs::BLOOM_PARAM)?.ok_or("the file info lacks the Bloom prefix")?))
        }
        _ => (BloomKind::None, None),
    };
    Ok(FileInfo {
        size: blocks.file.size(),
        uncompressed_size: trailer.uncompressed_bytes,
        cells: trailer.cells,
        first_row: first.row.to_vec(),
        last_row: last.row.to_vec(),
        family: last.family.to_vec(),
        time_range: pairs.time_range()?.filter(|_| trailer.cells > 0),
        compression: blocks.compression,
        zstd_layout: None,
        encoding,
        bloom,
        bloom_prefix_len,
        index_levels: trailer.index_levels as usize,
        delete_family_count: pairs.i64(pairs::DELETE_FAMILY_COUNT)?.map(|count| count as u64),
        has_tags_field: pairs.get(pairs::MAX_TAGS_LEN).is_some(),
        has_mvcc_field: pairs.len32(pairs::KEY_VALUE_VERSION)? == Some(1),
        meta_blocks: Vec::new(),
        pairs: pairs.0.clone().into_iter().collect(),
    })
}
