//! The JVM that a subcommand is for.

use anyhow::{Result, bail, ensure};
use cargo_jvmti::attach::Jvm;
use cargo_jvmti::console::escape;

#[derive(Debug, clap::Args)]
pub(super) struct Target {
    /// A process id, or a main class or jar that only one JVM has
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    jvm: String,
}

impl Target {
    pub(super) fn find(&self) -> Result<Jvm> {
        let (name, mut found) = (&self.jvm, matching(&self.jvm)?);
        if found.len() > 1 {
            let line =
                |jvm: &Jvm| format!("\n  {}  {}", jvm.pid(), escape(&jvm.main_class().unwrap_or_default()));
            let choices: String = found.iter().map(line).collect();
            bail!("several JVMs have the main class `{name}`; pick one by its id:{choices}");
        }
        Ok(found.remove(0))
    }
}

/// The JVM with this id, or those with this main class. There is at least one.
pub(super) fn matching(name: &str) -> Result<Vec<Jvm>> {
    if let Ok(pid) = name.parse() {
        return Ok(vec![Jvm::inspect(pid)?]);
    }
    let mut found = Jvm::all()?;
    found.retain(|jvm| jvm.main_class().is_some_and(|main| is_called(&main, name)));
    ensure!(!found.is_empty(), "no JVM has the main class `{name}`; `jvmti ps` lists them");
    Ok(found)
}

/// The package, the module or the folder may be left out.
fn is_called(main: &str, name: &str) -> bool {
    let is_file = main.ends_with(".jar") || main.ends_with(".java");
    main.strip_suffix(name).is_some_and(|rest| {
        rest.is_empty() || rest.ends_with(std::path::is_separator) || !is_file && rest.ends_with('.')
    })
}
