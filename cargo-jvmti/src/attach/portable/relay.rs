//! A small JVM that passes requests on to another. `JvmtiRelay.java` has the format.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::attach::reply::{MAX_REPLY, Reply};
use crate::jdk::{find_java, find_javac};

const CLASS: &str = "JvmtiRelay";
const SOURCE: &str = include_str!("JvmtiRelay.java");
/// For a quick and quiet start of the compiler and the relay.
const SMALL: [&str; 4] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms16m", "-XX:-PrintWarnings"];
const OPTIONS: [&str; 4] = [
    // JDK 8 has no modules.
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--add-opens=jdk.attach/sun.tools.attach=ALL-UNNAMED",
    // Version 2 of the protocol sends UTF-8, and a JVM on Windows would read a library's path as ANSI.
    "-Djdk.attach.compat=true",
    // As long as on Linux.
    "-Dsun.tools.attach.attachTimeout=30000",
];
/// The longest argument in version 1, as every JDK's Attach API for Windows takes it. Older ones cut off the rest.
const LONGEST: usize = 1023;
const TICK: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub(super) struct Relay {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
}

impl Relay {
    /// Compiles the program in `folder`, which must last as long as the relay. The first request attaches.
    pub(super) fn start(pid: i32, folder: &Path) -> Result<Self> {
        let java = find_java().context("on this system, an attach needs a JDK")?;
        let javac = find_javac(&java).with_context(|| {
            format!(
                "on this system, an attach needs a JDK, and {} has no javac beside it; set JAVA_HOME",
                java.display()
            )
        })?;
        let source = folder.join(format!("{CLASS}.java"));
        std::fs::write(&source, SOURCE).with_context(|| format!("cannot write {}", source.display()))?;
        let mut compile = tool(&javac);
        compile.args(SMALL.map(|option| format!("-J{option}"))).arg("-cp").arg(folder).arg(&source);
        let compiled = compile.output().with_context(|| format!("cannot start {}", javac.display()))?;
        let errors = String::from_utf8_lossy(&compiled.stderr);
        ensure!(compiled.status.success(), "{} has failed: {}", javac.display(), errors.trim());

        // The `java` in the `jre` of JDK 8 may be another than the compiler's.
        let java = javac.with_file_name(java.file_name().unwrap_or_default());
        let mut run = tool(&java);
        run.args(SMALL).args(OPTIONS).arg("-cp").arg(folder).args([CLASS, &pid.to_string()]);
        let spawned = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("cannot start {}", java.display()))?;
        let (requests, output) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        let (mut output, (sender, answers)) = (BufReader::new(output), mpsc::channel());
        thread::spawn(
            move || while next_answer(&mut output).is_some_and(|text| sender.send(text).is_ok()) {},
        );
        Ok(Self { child, requests, answers })
    }

    /// Waits for the reply for as long as the JVM lives.
    pub(super) fn request(
        &mut self,
        command: &str,
        args: [&[u8]; 3],
        has_exited: impl Fn() -> bool,
    ) -> Result<Reply> {
        let mut request = format!("{command}\0");
        for arg in args {
            let length = arg.len();
            ensure!(
                length <= LONGEST,
                "this system takes at most {LONGEST} bytes for the options or the library's path, not {length}"
            );
            request += str::from_utf8(arg).context("the options and the library's path must be Unicode")?;
            request.push('\0');
        }
        self.requests.write_all(request.as_bytes()).context("the JDK's attach client has ended")?;
        let answer = loop {
            match self.answers.recv_timeout(TICK) {
                Ok(answer) => break answer,
                Err(RecvTimeoutError::Timeout) => ensure!(!has_exited(), "the JVM has exited"),
                Err(RecvTimeoutError::Disconnected) => bail!("the JDK's attach client has ended"),
            }
        };
        let (status, text) = answer.split_once('\n').unwrap_or(("broken", &answer));
        ensure!(status != "broken", "{text}");
        Ok(Reply { is_ok: status == "ok", text: text.to_owned() })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // If this `java` only starts the real one, that ends with its input.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn next_answer(output: &mut BufReader<ChildStdout>) -> Option<String> {
    let mut answer = Vec::new();
    output.skip_until(0).ok()?;
    output.take(MAX_REPLY).read_until(0, &mut answer).ok()?;
    Some(String::from_utf8_lossy(answer.strip_suffix(b"\0")?).into_owned())
}

/// One of the JDK's programs, without the user's options and their agents. Ctrl-C does not reach it, since a tool is
/// stopped after that.
fn tool(program: &Path) -> Command {
    let mut command = Command::new(program);
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(name);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}
