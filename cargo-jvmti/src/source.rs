//! Runs a `.java` file by way of `javac`.
//!
//! JDK 8 has no source launcher, and that of later JDKs would show the agent the compiler's events.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use cargo_jvmti::jdk::find_javac;

/// Arguments of `java` that name a source file.
struct Launch<'a> {
    jvm_options: Vec<OsString>,
    class_path: Option<OsString>,
    file: &'a Path,
    program_args: &'a [OsString],
}

impl<'a> Launch<'a> {
    fn parse(args: &'a [OsString]) -> Option<Self> {
        let (mut jvm_options, mut class_path, mut args) = (Vec::new(), env::var_os("CLASSPATH"), args.iter());
        loop {
            let arg = args.next()?;
            match &*arg.to_string_lossy() {
                "-cp" | "-classpath" | "--class-path" => class_path = Some(args.next()?.clone()),
                // These choose the program, or may concern the compiler too, as `--source` does.
                "-jar" | "-m" | "-p" => return None,
                text if text.starts_with("--") || text.starts_with('@') => return None,
                text if text.starts_with('-') => jvm_options.push(arg.clone()),
                text if text.ends_with(".java") => {
                    let (file, program_args) = (Path::new(arg), args.as_slice());
                    return Some(Self { jvm_options, class_path, file, program_args });
                }
                _ => return None,
            }
        }
    }
}

/// If the arguments name a source file, compiles it and gives those that run its class.
pub(crate) fn compile_if_any(java: &Path, args: Vec<OsString>, target_dir: &Path) -> Result<Vec<OsString>> {
    let Some(launch) = Launch::parse(&args) else { return Ok(args) };
    let shown = launch.file.display();
    let file = dunce::canonicalize(launch.file).with_context(|| format!("cannot read {shown}"))?;
    let javac = find_javac(java).with_context(|| {
        format!("{shown} needs a JDK, and {} has no javac beside it; set JAVA_HOME", java.display())
    })?;

    let mut hasher = DefaultHasher::new();
    (&file, &javac).hash(&mut hasher);
    let classes = target_dir.join("jvmti").join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(&classes).with_context(|| format!("cannot create {}", classes.display()))?;

    let class_path = launch.class_path.unwrap_or_else(|| ".".into());
    let mut compile = Command::new(&javac);
    compile.args(["-g", "-encoding", "UTF-8", "-d"]).arg(&classes).arg("-cp").arg(&class_path);
    compile.arg("-sourcepath").args(file.parent()).arg(launch.file).stdin(Stdio::null());
    let status = compile.status().with_context(|| format!("cannot start {}", javac.display()))?;
    ensure!(status.success(), "javac could not compile {shown}");

    let stem = launch.file.file_stem().unwrap_or_default();
    let (_, class) = find_class(&classes, stem).with_context(|| {
        format!("{shown} has no class `{}`; name the file after its class", stem.display())
    })?;
    let class_path = env::join_paths([classes].into_iter().chain(env::split_paths(&class_path)))?;
    let mut args = launch.jvm_options;
    args.extend(["-cp".into(), class_path, class.into()]);
    args.extend_from_slice(launch.program_args);
    Ok(args)
}

/// The full name of the class `stem`. The newest counts, since one may be left from before a change of package.
fn find_class(dir: &Path, stem: &OsStr) -> Option<(SystemTime, String)> {
    let candidates = fs::read_dir(dir).ok()?.flatten().filter_map(|entry| {
        let (path, metadata) = (entry.path(), entry.metadata().ok()?);
        if metadata.is_dir() {
            let (time, name) = find_class(&path, stem)?;
            Some((time, format!("{}.{name}", entry.file_name().display())))
        } else {
            (path.file_stem()? == stem).then_some((metadata.modified().ok()?, stem.display().to_string()))
        }
    });
    candidates.max()
}
