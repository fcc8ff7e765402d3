//! The subcommands: those that are listed here, and one for each tool in the catalog.

mod lines;
mod ps;
mod request;
mod results;
mod session;
mod target;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use cargo_jvmti::attach::{Jvm, attach, detach};
use clap::{Command, FromArgMatches, Subcommand};

use self::request::Request;
use self::target::Target;
use self::tools::Tools;

#[derive(Debug, Subcommand)]
enum Fixed {
    /// List the JVMs, and the tools that run in them
    #[command(display_order = 0)]
    Ps {
        /// Only this process id, or the JVMs with this main class or jar
        jvm: Option<String>,
    },
    /// Have the tools that run in a JVM write what they have
    Dump {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        tools: Tools,
    },
    /// Have the tools that run in a JVM write what they have, and stop
    Stop {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        tools: Tools,
        /// Stop even if a file cannot be written
        #[arg(long)]
        discard: bool,
    },
    /// Load an agent into a JVM
    Attach {
        #[command(flatten)]
        target: Target,
        /// The agent's library, here or in the JVM's container
        #[arg(long, value_name = "FILE")]
        library: PathBuf,
        /// The agent's options
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        options: Option<OsString>,
    },
    /// End an agent in a JVM
    Detach {
        #[command(flatten)]
        target: Target,
        /// The agent's library, if the JVM runs several
        #[arg(long, value_name = "FILE")]
        library: Option<PathBuf>,
    },
}

fn command() -> Command {
    let command = Command::new("jvmti").version(env!("CARGO_PKG_VERSION"));
    let command = command.subcommand_required(true).arg_required_else_help(true).next_display_order(1);
    Fixed::augment_subcommands(command.subcommands(tools().map(request::command)))
        .about("Profile and watch a running JVM")
}

/// One that writes nothing, as `reserve`, is for start-up.
fn tools() -> impl Iterator<Item = &'static jvmti_tools::Entry> {
    jvmti_tools::catalog().iter().filter(|entry| entry.output() != jvmti_tools::Output::None)
}

pub(crate) fn execute() -> Result<()> {
    let matches = command().get_matches();
    for entry in tools() {
        if let Some(matches) = matches.subcommand_matches(entry.name()) {
            return session::run(&Request::read(entry, matches)?);
        }
    }
    match Fixed::from_arg_matches(&matches)? {
        Fixed::Ps { jvm } => ps::list(&jvm.as_deref().map_or_else(Jvm::all, target::matching)?),
        Fixed::Dump { target, tools } => tools.command(&target.find()?, "dump"),
        Fixed::Stop { target, tools, discard } => {
            tools.command(&target.find()?, if discard { "stop,discard" } else { "stop" })
        }
        Fixed::Attach { target, library, options } => {
            attach(&target.find()?, &library, &options.unwrap_or_default())
        }
        Fixed::Detach { target, library } => detach(&target.find()?, library.as_deref()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_tool_or_option_of_the_catalog_clashes_with_ours() {
        super::command().debug_assert();
    }
}
