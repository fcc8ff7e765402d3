//! Which of a profiler's figures go into which file.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jvmti_agent::{Context, Result};

use crate::lock::lock;
use crate::output::{Destination, Report, say};
use crate::profile::{Figures, Format};
use crate::tool::{Moment, Writer};

#[derive(Debug)]
pub(crate) struct ProfileFile {
    report: Report,
    format: Format,
    /// Whether a profile shows one instant, so that a later one does not include it.
    is_snapshot: bool,
    /// Whether the file has the snapshot of the exhausted heap, which shows a leak as no later one does.
    has_exhaustion: AtomicBool,
    /// The periods whose files could not be written. The next file has them too.
    unwritten: Mutex<Option<Arc<Figures>>>,
}

impl ProfileFile {
    pub(crate) fn new(destination: Destination, format: Format, is_snapshot: bool) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            report: Report::new(destination)?,
            format,
            is_snapshot,
            has_exhaustion: false.into(),
            unwritten: Mutex::default(),
        }))
    }

    /// `take` gives the profile, and a sentence for each limit that it has reached. It gets `Period` only where the next
    /// period has a file of its own.
    pub(crate) fn collect(
        self: &Arc<Self>,
        moment: Moment,
        take: impl FnOnce(Moment) -> Result<(Figures, Vec<String>)>,
    ) -> Result<Writer> {
        let is_one_file = moment == Moment::Period && !self.report.is_series();
        let (mut profile, mut losses) = take(if is_one_file { Moment::Dump } else { moment })?;
        let earlier = lock(&self.unwritten).clone();
        if let Some((both, loss)) = earlier.map(|earlier| profile.after(&earlier)) {
            profile = both;
            losses.extend(loss);
        }
        let (file, profile) = (Arc::clone(self), Arc::new(profile));
        Ok(Box::new(move || file.write(&profile, &losses, moment)))
    }

    fn write(&self, profile: &Arc<Figures>, losses: &[String], moment: Moment) -> Result<()> {
        let (report, mut word) = (&self.report, None);
        if self.has_exhaustion.load(Relaxed) && moment == Moment::Exit {
            word = Some("exit");
        } else if self.has_exhaustion.swap(false, Relaxed) {
            let copy = report
                .set_aside("oom")
                .context("the next write replaces the profile of the exhausted heap")?;
            copy.inspect(|copy| {
                say(format_args!("the profile of the exhausted heap is now {}", copy.display()))
            });
        }
        let written = report.write(word, &|out| self.format.write(profile, out));
        let is_evidence = moment == Moment::Exhausted && self.is_snapshot && written.is_ok();
        if report.is_series() && (moment == Moment::Period || is_evidence) {
            report.begin_period();
            *lock(&self.unwritten) = (written.is_err() && !self.is_snapshot).then(|| Arc::clone(profile));
        } else if is_evidence {
            self.has_exhaustion.store(true, Relaxed);
        }
        let path = written?.display().to_string();
        losses.iter().for_each(|loss| say(format_args!("{path}: {loss}")));
        match moment {
            Moment::Exhausted => say(format_args!("the heap is exhausted; the profile is in {path}")),
            Moment::Stop => report.close(),
            _ => {}
        }
        Ok(())
    }
}
