//! One run of a tool: it starts, is kept alive, and stops.
//!
//! The JVM grants the session a lease, and ends it unless the lease is renewed. So a command that is killed leaves no
//! probes behind.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cargo_jvmti::attach::{Folder, Interrupt, Jvm, Outcome, Turn, host, is_stdout_closed};
use cargo_jvmti::console::{note, print};
use indicatif::{ProgressBar, ProgressStyle};
use jvmti_tools::Output;

use super::lines::forward;
use super::request::{Request, quote};
use super::results::{Results, cannot_write};
use super::tools::unsigned;

const LEASE: &str = "45s";
const RENEW_EVERY: Duration = Duration::from_secs(10);
const FETCH_EVERY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
/// A JVM stops answering a little before its process is gone.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);
const PIPE: &str = "lines";
/// The most of the exit log that is shown.
const LOG_BYTES: u64 = 1 << 20;

struct Session<'a> {
    request: &'a Request,
    jvm: &'a Jvm,
    /// The JVM's name for the tools' library.
    library: PathBuf,
    folder: Folder,
    /// The operator's file.
    output: Option<PathBuf>,
    results: Option<Results>,
    bar: ProgressBar,
}

type Printer = JoinHandle<io::Result<()>>;

pub(super) fn run(request: &Request) -> Result<()> {
    let (jvm, interrupt, kind) = (&request.target.find()?, Interrupt::catch()?, request.entry.output());
    jvm.check_access()?;
    let output = output_path(request, jvm);
    let results = match &output {
        Some(path) if kind == Output::Lines => {
            host::probe(jvm, path).with_context(|| cannot_write(path)).map(|()| None)?
        }
        Some(path) => Some(Results::new(jvm, path, kind == Output::Trace, request.keep)?),
        None => None,
    };
    let folder = Folder::for_results(jvm)?;
    let pipe =
        (kind == Output::Lines).then(|| folder.pipe(PIPE)).transpose().context("cannot make a pipe")?;
    let bar = ProgressBar::hidden();
    let mut session = Session { request, jvm, library: PathBuf::new(), folder, output, results, bar };
    session.start()?;
    session.show_progress();

    let mut printer = None;
    let ran = pipe.map(|pipe| session.print_lines(pipe)).transpose().and_then(|started| {
        printer = started;
        session.wait(&interrupt, printer.as_ref())
    });
    let ended = session.end(ran);
    drop(session);
    let printed = printer.map_or(Ok(()), |printer| printer.join().expect("passing on lines does not panic"));
    ended.and(printed.context("cannot write the lines"))
}

fn output_path(request: &Request, jvm: &Jvm) -> Option<PathBuf> {
    let default =
        (request.entry.output() == Output::Profile).then(|| format!("{}-%p.svg", request.entry.name()));
    let path = request.output.clone().or(default.map(PathBuf::from))?;
    // Inside a container, the JVM has another id than the operator knows.
    Some(path.to_str().map_or_else(|| path.clone(), |text| text.replace("%p", &jvm.pid().to_string()).into()))
}

impl Session<'_> {
    fn start(&mut self) -> Result<()> {
        let (request, name) = (self.request, self.request.entry.name());
        let file = if request.entry.output() == Output::Lines {
            Some(PIPE)
        } else {
            self.results.as_ref().map(Results::name)
        };
        let head = match file {
            Some(file) => format!("{name}={}", quote(&self.folder.path().join(file).to_string_lossy())?),
            None => name.to_owned(),
        };
        let exit_log = quote(&self.folder.path().join(self.exit_log()).to_string_lossy())?;
        let options = format!(
            "{head}{},session={},lease={LEASE},exit_log={exit_log}",
            request.options,
            self.folder.name()
        );
        let earlier = self.results.as_ref().and_then(Results::last_of_series);
        earlier
            .iter()
            .try_for_each(|name| self.folder.write(name, b""))
            .context("cannot number the files")?;
        let outcome = {
            let turn = Turn::take(self.jvm)?;
            let placed = request.tools.place(self.jvm, &turn)?;
            self.library = placed.name.clone();
            turn.load(&placed.name, options.as_bytes())?
        };
        earlier.iter().try_for_each(|name| self.folder.remove(name)).context("cannot number the files")?;
        self.say(&self.rename_files(&unsigned(&outcome.messages)));
        if let Some(reason) = outcome.failure {
            let reason = self.rename_files(reason.strip_prefix("cannot load: ").unwrap_or(&reason));
            bail!("process {} cannot start `{name}`: {reason}", self.jvm.pid());
        }
        Ok(())
    }

    /// On a thread of its own, so that a slow reader does not cost the lease.
    fn print_lines(&self, pipe: impl Read + Send + 'static) -> Result<Printer> {
        let Some(path) = &self.output else {
            let is_worded = io::stdout().is_terminal() && !self.request.wants_json;
            return Ok(thread::spawn(move || forward(pipe, io::stdout(), is_worded)));
        };
        let file = host::create(self.jvm, path, true).with_context(|| cannot_write(path))?;
        Ok(thread::spawn(move || forward(pipe, file, false)))
    }

    /// Returns when it is time to stop.
    fn wait(&mut self, interrupt: &Interrupt, printer: Option<&Printer>) -> Result<()> {
        let (began, duration) = (Instant::now(), self.request.duration);
        let (mut renewed, mut fetched) = (began, began);
        // Without a file, all that is left to do is to print.
        let prints_all =
            self.output.is_none() && matches!(self.request.entry.output(), Output::Lines | Output::Trace);
        while !(interrupt.has_come()
            || duration.is_some_and(|duration| began.elapsed() >= duration)
            || printer.is_some_and(Printer::is_finished)
            || (prints_all && is_stdout_closed())
            || self.jvm.has_exited())
        {
            if renewed.elapsed() >= RENEW_EVERY {
                renewed = Instant::now();
                let outcome = self.send("renew")?;
                self.say(&outcome.messages);
                if let Some(reason) = outcome.failure {
                    bail!(
                        "`{}` was stopped from elsewhere, or its lease ran out: {reason}",
                        self.request.entry.name()
                    );
                }
            }
            if self.request.is_periodic && fetched.elapsed() >= FETCH_EVERY {
                fetched = Instant::now();
                self.fetch(false)?;
            }
            self.bar.set_position(began.elapsed().as_millis() as u64);
            thread::sleep(
                duration.map_or(TICK, |duration| duration.saturating_sub(began.elapsed()).min(TICK)),
            );
        }
        if interrupt.has_come() && self.bar.is_hidden() && io::stderr().is_terminal() {
            // The terminal has echoed `^C`.
            note("");
        }
        Ok(())
    }

    fn show_progress(&mut self) {
        let prints_lines = self.request.entry.output() == Output::Lines && self.output.is_none();
        let (name, pid) = (self.request.entry.name(), self.jvm.pid());
        if prints_lines || !io::stderr().is_terminal() {
            let end =
                self.request.duration.map(|duration| format!("for {}", humantime::format_duration(duration)));
            return note(&format!(
                "Running {name} in process {pid} {}",
                end.as_deref().unwrap_or("until Ctrl-C")
            ));
        }
        let (bar, template) = match self.request.duration {
            Some(duration) => {
                (ProgressBar::new(duration.as_millis() as u64), "{prefix} [{bar:30}] {elapsed} of {msg}")
            }
            None => (ProgressBar::no_length(), "{prefix} {spinner} {elapsed}, until Ctrl-C"),
        };
        let style = ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
        let total = self.request.duration.map(|duration| humantime::format_duration(duration).to_string());
        self.bar = bar
            .with_style(style)
            .with_prefix(format!("{name} {pid}"))
            .with_message(total.unwrap_or_default());
    }

    /// Stops the tool and fetches what there is, also after a failure. The first failure is returned.
    fn end(&mut self, ran: Result<()>) -> Result<()> {
        self.bar.finish_and_clear();
        let mut ended = ran.and(self.stop());
        let began = Instant::now();
        while ended.is_err() && !self.jvm.has_exited() && began.elapsed() < EXIT_PATIENCE {
            thread::sleep(TICK);
        }
        if self.jvm.has_exited() {
            note(&format!("Process {} has exited", self.jvm.pid()));
            ended = self.show_exit_log();
        }
        if let Err(error) = self.fetch(true) {
            let kept = self.folder.keep().display();
            bail!("{error:#}; the results are in {kept}, as process {} sees it", self.jvm.pid());
        }
        ended?;
        ensure!(
            !self.results.as_ref().is_some_and(|results| results.is_empty),
            "the JVM has written no file"
        );
        Ok(())
    }

    fn stop(&mut self) -> Result<()> {
        let outcome = self.send("stop")?;
        self.show_last_messages(&outcome.messages)?;
        let Some(reason) = outcome.failure else { return Ok(()) };
        let (pid, kept) = (self.jvm.pid(), reason.strip_suffix("; the next `stop` tries again"));
        let reason = kept.unwrap_or(&reason);
        let failure = format!("process {pid} cannot finish `{}`: {reason}", self.request.entry.name());
        if self.results.is_none() || kept.is_none() {
            // The pipe goes with this command.
            let _ = self.send("stop,discard");
            bail!(failure);
        }
        let folder = self.folder.leave().display();
        bail!(
            "{failure}; it keeps the data, and `jvmti stop {pid}` writes it to {folder}, as the process sees that"
        )
    }

    /// No file of the operator's has this name.
    fn exit_log(&self) -> String {
        format!("{}.log", self.folder.name())
    }

    /// A JVM that was killed has left none.
    fn show_exit_log(&self) -> Result<()> {
        let mut said = Vec::new();
        let _ =
            self.folder.open(&self.exit_log()).and_then(|file| file.take(LOG_BYTES).read_to_end(&mut said));
        self.show_last_messages(&self.rename_files(&unsigned(&String::from_utf8_lossy(&said))))
    }

    /// Those of a trace have its table, which is the command's result.
    fn show_last_messages(&self, messages: &str) -> Result<()> {
        if self.request.entry.output() == Output::Trace {
            return print(messages);
        }
        self.say(messages);
        Ok(())
    }

    fn fetch(&mut self, is_last: bool) -> Result<()> {
        let Some(results) = &mut self.results else { return Ok(()) };
        for path in results.fetch(self.jvm, &self.folder, is_last)? {
            self.say(&format!("Wrote {}", path.display()));
        }
        Ok(())
    }

    fn send(&self, command: &str) -> Result<Outcome> {
        let options = format!("{command},session={}", self.folder.name());
        let Outcome { messages, failure } = Turn::take(self.jvm)?.load(&self.library, options.as_bytes())?;
        // A failure is about the JVM's own disk, so it keeps the JVM's paths.
        Ok(Outcome { messages: self.rename_files(&unsigned(&messages)), failure })
    }

    /// Names the files in a tool's text as the operator knows them.
    fn rename_files(&self, text: &str) -> String {
        let inside = |name: &str| self.folder.path().join(name).display().to_string();
        let output = self.output.as_deref().unwrap_or(Path::new("standard output"));
        match self.request.entry.output() {
            Output::Lines => text.replace(&inside(PIPE), &output.display().to_string()),
            _ => text.replace(&inside(""), ""),
        }
    }

    fn say(&self, messages: &str) {
        if !messages.is_empty() {
            self.bar.suspend(|| note(messages.trim_end()));
        }
    }
}
