//! The command line of a JVM.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::agents::agent;
use crate::c::c_program;
use crate::javac::classes;
use crate::jdk::jdk;
use crate::output::Output;
use crate::platform::platform;
use crate::process::{Running, TIME_LIMIT};

/// A JVM to start. By default it runs under `-Xcheck:jni` and has to exit with 0.
#[derive(Clone, Debug)]
#[must_use = "nothing starts before `run` or `spawn`"]
pub struct Java {
    class_path: Vec<PathBuf>,
    main_class: String,
    options: Vec<OsString>,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    check_jni: bool,
    jvm_leaks_local_refs: bool,
    exit_code: Option<i32>,
    time_limit: Duration,
}

impl Java {
    /// A program in `tests/java` as `Name`, or in a topic's `java` folder as `topic/Name`. It is compiled if need be.
    pub fn program(name: &str) -> Self {
        let (folder, main_class) = name.rsplit_once('/').unwrap_or(("", name));
        Self {
            class_path: vec![classes(folder)],
            main_class: main_class.to_owned(),
            options: Vec::new(),
            args: Vec::new(),
            env: Vec::new(),
            check_jni: true,
            jvm_leaks_local_refs: false,
            exit_code: Some(0),
            time_limit: TIME_LIMIT,
        }
    }

    /// Starts another class than the program's.
    pub fn main_class(mut self, name: &str) -> Self {
        self.main_class = name.to_owned();
        self
    }

    /// Loads an example agent of the workspace. Empty options are left off the command line.
    #[track_caller]
    pub fn agent(self, name: &str, options: impl AsRef<OsStr>) -> Self {
        self.agent_path(agent(name), options)
    }

    /// Loads any library as an agent, such as one from [`c_agent`](crate::c_agent).
    pub fn agent_path(self, library: impl AsRef<Path>, options: impl AsRef<OsStr>) -> Self {
        let mut option = OsString::from("-agentpath:");
        option.push(platform().path(library));
        if !options.as_ref().is_empty() {
            option.push("=");
            option.push(options);
        }
        self.option(option)
    }

    /// Adds an option for the JVM.
    pub fn option(self, option: impl AsRef<OsStr>) -> Self {
        self.options([option])
    }

    /// Adds options for the JVM.
    pub fn options(mut self, options: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.options.extend(options.into_iter().map(|option| option.as_ref().to_owned()));
        self
    }

    /// Adds an argument for `main`.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments for `main`.
    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Appends a folder or a jar to the class path.
    pub fn class_path(mut self, entry: impl Into<PathBuf>) -> Self {
        self.class_path.push(entry.into());
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Leaves out `-Xcheck:jni`.
    pub fn without_jni_checks(mut self) -> Self {
        self.check_jni = false;
        self
    }

    /// Excuses the warning about too many local references up to JDK 17, and keeps the other JNI checks.
    ///
    /// Some builds leak one for each object that MethodExit reports, and blame whoever uses JNI next, C agents too.
    pub fn jvm_leaks_local_refs(mut self) -> Self {
        self.jvm_leaks_local_refs = true;
        self
    }

    /// Leaves a handler room at an overflow. On Windows, the last events are otherwise left out.
    pub fn with_room_at_overflow(self) -> Self {
        self.options(platform().is_windows().then_some("-XX:StackShadowPages=28"))
    }

    /// Expects this exit code. A JVM whose agent refuses to load exits with 1.
    pub fn exit_code(mut self, code: i32) -> Self {
        self.exit_code = Some(code);
        self
    }

    /// Accepts any exit code. A crash still fails.
    pub fn any_exit_code(mut self) -> Self {
        self.exit_code = None;
        self
    }

    /// Replaces the time after which the JVM counts as hung.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Runs the JVM to its end, with the checks of [`Running::finish`].
    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().finish()
    }

    /// Starts the JVM, to talk to it or attach to it.
    #[track_caller]
    pub fn spawn(self) -> Running {
        let mut java = self.command();
        let running = if platform().is_windows() {
            let mut launcher = platform().command(c_program("wine_launcher"));
            let mut words = java.get_args();
            launcher.args(words.next().map(|program| platform().path(program))).args(words);
            for (name, value) in java.get_envs() {
                match value {
                    Some(value) => launcher.env(name, value),
                    None => launcher.env_remove(name),
                };
            }
            Running::start(&mut launcher, self.time_limit, self.exit_code).reading_pid()
        } else {
            Running::start(&mut java, self.time_limit, self.exit_code)
        };
        running
            .excusing_launcher_warnings(if jdk().version() == 8 { self.args.len() } else { 0 })
            .excusing_local_ref_warnings(self.jvm_leaks_local_refs)
    }

    /// The bare command, with no time limit and no checks on how it ends.
    pub fn command(&self) -> Command {
        let class_path = platform().class_path(&self.class_path);
        let mut java = jdk().tool("java");
        java.args(self.check_jni.then_some("-Xcheck:jni")).args(&self.options);
        java.arg("-cp").arg(class_path).arg(&self.main_class).args(&self.args);
        java.envs(self.env.iter().cloned());
        java
    }
}
