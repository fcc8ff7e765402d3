//! `cargo jvmti`: creates, runs and attaches JVM agents.
#![forbid(unsafe_code)]

mod build;
mod events;
mod new;
mod origin;
mod run;
mod source;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cargo_jvmti::attach::{self, Jvm};
use cargo_jvmti::console::{fail, print};
use clap::{Parser, value_parser};

use crate::build::Selection;

/// Create, run and attach JVM agents that are written in Rust
#[derive(Debug, Parser)]
#[command(name = "cargo-jvmti", bin_name = "cargo jvmti", version)]
enum Cli {
    /// Create an agent crate with a Java program and a test
    New {
        /// The name of the crate and of its folder
        name: String,
        /// Take jvmti-agent from this checkout, not from where this command was installed from
        #[arg(long, value_name = "DIR", conflicts_with = "git")]
        path: Option<PathBuf>,
        /// Take jvmti-agent from this repository, not from where this command was installed from
        #[arg(long, value_name = "URL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        git: Option<String>,
    },
    /// Build an agent and run Java with it
    Run {
        #[command(flatten)]
        selection: Selection,
        /// The agent's options
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        options: Option<OsString>,
        /// The arguments of `java`. A FILE.java in place of the main class is compiled first
        #[arg(last = true, required = true)]
        java_args: Vec<OsString>,
    },
    /// Build an agent and load it into a running JVM
    Attach {
        /// The JVM's process id
        #[arg(value_parser = value_parser!(i32).range(1..))]
        pid: i32,
        #[command(flatten)]
        selection: Selection,
        /// Load this library, and build nothing
        #[arg(long, value_name = "FILE", conflicts_with_all = ["package", "example", "release"])]
        library: Option<PathBuf>,
        /// The agent's options
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        options: Option<OsString>,
    },
    /// End an agent in a running JVM
    Detach {
        /// The JVM's process id
        #[arg(value_parser = value_parser!(i32).range(1..))]
        pid: i32,
        /// The agent's library, if the JVM runs several
        #[arg(long, value_name = "FILE")]
        library: Option<PathBuf>,
    },
    /// List the events, or describe one
    Events {
        /// An event, such as MethodEntry
        name: Option<String>,
        /// Print the list as a Markdown page
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name first. A direct call may leave it out.
    let args = env::args_os().enumerate().filter(|(index, arg)| *index != 1 || arg != "jvmti");
    execute(Cli::parse_from(args.map(|(_, arg)| arg))).unwrap_or_else(fail)
}

fn execute(cli: Cli) -> Result<ExitCode> {
    match cli {
        Cli::New { name, path, git } => new::create(&name, path.as_deref(), git.as_deref())?,
        Cli::Run { selection, options, java_args } => return run::run(&selection, options, java_args),
        Cli::Attach { pid, selection, library, options } => {
            // Before the build, so that a wrong id costs no wait.
            let jvm = Jvm::inspect(pid)?;
            jvm.check_access()?;
            let options = options.unwrap_or_default();
            match library {
                Some(library) => attach::attach(&jvm, &library, &options)?,
                None => attach::attach_build(&jvm, &selection.build()?.library, &options)?,
            }
        }
        Cli::Detach { pid, library } => attach::detach(&Jvm::inspect(pid)?, library.as_deref())?,
        Cli::Events { name: Some(name), .. } => print(&events::describe(&name)?)?,
        Cli::Events { markdown: true, .. } => print(&events::markdown()?)?,
        Cli::Events { .. } => print(&events::table()?)?,
    }
    Ok(ExitCode::SUCCESS)
}
