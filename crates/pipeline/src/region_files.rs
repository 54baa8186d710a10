//! Assembles segments into one file for each region, and syncs the files behind the work.

use crossbeam_channel::{Sender, bounded};
use hbulk_fs::WriteFile;
use hbulk_hfile::{Assembler, FileSummary, Segment, WriterOptions};

use crate::Result;

/// Syncs that wait side by side share the disk's flushes.
const SYNC_THREADS: usize = 16;

/// Makes an empty file, and gives what it is known by.
pub(crate) type CreateFile<'a, Id> = &'a mut dyn FnMut() -> Result<(Id, Box<dyn WriteFile>)>;

pub(crate) struct RegionFiles<'a, Id> {
    create: CreateFile<'a, Id>,
    options: &'a WriterOptions,
    max_file_size: u64,
    /// The file being written, and its region.
    open: Option<(usize, Id, Assembler)>,
    finished: Vec<(Id, FileSummary)>,
    to_sync: Sender<Box<dyn WriteFile>>,
}

impl<'a, Id> RegionFiles<'a, Id> {
    /// Lets `fill` append segments, and gives the files once every one of them is durable.
    pub(crate) fn write(
        create: CreateFile<'a, Id>,
        options: &'a WriterOptions,
        max_file_size: u64,
        regions: usize,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<(Id, FileSummary)>> {
        std::thread::scope(|scope| {
            let (to_sync, unsynced) = bounded::<Box<dyn WriteFile>>(SYNC_THREADS);
            let syncers: Vec<_> = std::iter::repeat_n(unsynced, regions.min(SYNC_THREADS))
                .map(|unsynced| scope.spawn(move || unsynced.into_iter().try_for_each(|mut file| file.sync())))
                .collect();
            let mut files = Self { create, options, max_file_size, open: None, finished: Vec::new(), to_sync };
            let filled = fill(&mut files).and_then(|()| files.close());
            drop(files.to_sync);
            for syncer in syncers {
                syncer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            filled.map(|()| files.finished)
        })
    }

    /// Takes segments in key order.
    pub(crate) fn append(&mut self, region: usize, segment: Segment) -> Result<()> {
        if segment.is_empty() {
            return Ok(());
        }
        let has_room = |file: &Assembler| file.size() + segment.size() as u64 <= self.max_file_size;
        if !self.open.as_ref().is_some_and(|(open_region, _, file)| *open_region == region && has_room(file)) {
            self.close()?;
        }
        let (_, _, assembler) = match &mut self.open {
            Some(open) => open,
            none => {
                let (id, file) = (self.create)()?;
                none.insert((region, id, Assembler::new(file, self.options)))
            }
        };
        Ok(assembler.append(segment)?)
    }

    fn close(&mut self) -> Result<()> {
        if let Some((_, id, assembler)) = self.open.take() {
            let (mut file, summary) = assembler.finish()?;
            file.flush()?;
            // This fails only when every syncer has met an error, which is reported when they are joined.
            let _ = self.to_sync.send(file);
            self.finished.push((id, summary));
        }
        Ok(())
    }
}
