//! Assembles segments into one file for each region, and syncs the files behind the work.

use crossbeam_channel::{Sender, bounded};
use hbulk_fs::WriteFile;
use hbulk_hfile::{Assembler, FileSummary, Segment, WriterOptions};

/// Syncs that wait side by side share the disk's flushes.
const SYNC_THREADS: usize = 16;

/// Makes an empty file for a region, and gives what it is known by.
pub type CreateFile<'a, Id, E> = &'a mut dyn FnMut(usize) -> Result<(Id, Box<dyn WriteFile>), E>;

/// The files that a load, a flush or a compaction is writing.
pub struct RegionFiles<'a, Id, E> {
    create: CreateFile<'a, Id, E>,
    /// The file being written, and its region.
    open: Option<(usize, Id, Assembler)>,
    finished: Vec<(Id, FileSummary)>,
    to_sync: Option<Sender<Box<dyn WriteFile>>>,
}

impl<'a, Id, E: From<hbulk_hfile::Error> + From<hbulk_fs::Error>> RegionFiles<'a, Id, E> {
    /// Lets `fill` append segments, and gives the files once every one of them is durable. Up to `syncers` threads
    /// sync them; with none, the caller's does.
    pub fn write(
        create: CreateFile<'a, Id, E>,
        syncers: usize,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<Vec<(Id, FileSummary)>, E> {
        std::thread::scope(|scope| {
            let (to_sync, unsynced) = bounded::<Box<dyn WriteFile>>(SYNC_THREADS);
            let to_sync = (syncers > 0).then_some(to_sync);
            let syncers: Vec<_> = std::iter::repeat_n(unsynced, syncers.min(SYNC_THREADS))
                .map(|unsynced| scope.spawn(move || unsynced.into_iter().try_for_each(|mut file| file.sync())))
                .collect();
            let mut files = Self { create, open: None, finished: Vec::new(), to_sync };
            let filled = fill(&mut files).and_then(|()| files.close());
            drop(files.to_sync);
            for syncer in syncers {
                syncer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            filled.map(|()| files.finished)
        })
    }

    /// Takes segments in key order. A file is cut before it would pass `max_size`.
    pub fn append(&mut self, region: usize, segment: Segment, options: &WriterOptions, max_size: u64) -> Result<(), E> {
        if segment.is_empty() {
            return Ok(());
        }
        let has_room = |file: &Assembler| file.size() + segment.size() as u64 <= max_size;
        if !self.open.as_ref().is_some_and(|(open_region, _, file)| *open_region == region && has_room(file)) {
            self.close()?;
        }
        let (_, _, assembler) = match &mut self.open {
            Some(open) => open,
            none => {
                let (id, file) = (self.create)(region)?;
                none.insert((region, id, Assembler::new(file, options)))
            }
        };
        Ok(assembler.append(segment)?)
    }

    fn close(&mut self) -> Result<(), E> {
        if let Some((_, id, assembler)) = self.open.take() {
            let (mut file, summary) = assembler.finish()?;
            if let Some(to_sync) = &self.to_sync {
                file.flush()?;
                // This fails only when every syncer has met an error, which is reported when they are joined.
                let _ = to_sync.send(file);
            } else {
                file.sync()?;
            }
            self.finished.push((id, summary));
        }
        Ok(())
    }
}

/// The bytes of blocks that a worker should hand over at a time. Files are cut only between segments.
pub fn segment_size(max_file_size: u64) -> usize {
    (max_file_size / 8).clamp(1, 512 << 10) as usize
}
