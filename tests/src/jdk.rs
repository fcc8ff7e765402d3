//! The JDK under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::platform::platform;
use crate::{Scratch, run_tool};

/// An installed JDK. For another [platform](crate::Platform), it compiles for that one's JVM, which has its version.
#[derive(Debug, Hash)]
pub struct Jdk {
    home: PathBuf,
    build: String,
    version: u32,
}

/// The JDK that `JAVA_HOME` names, or else the one whose `javac` is on `PATH`.
#[track_caller]
pub fn jdk() -> &'static Jdk {
    static JDK: LazyLock<Result<Jdk, String>> = LazyLock::new(Jdk::find);
    match &*JDK {
        Ok(jdk) => jdk,
        Err(cause) => panic!(
            "no JDK: {cause}. Install a JDK, version 8 or later, and set JAVA_HOME or put its javac on PATH."
        ),
    }
}

impl Jdk {
    /// The folder that holds `bin` and `include`.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The feature version: 8, 11, 17 and so on.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// A command for one of the JDK's programs, such as `jcmd`, that ignores the user's Java settings.
    pub fn tool(&self, name: &str) -> Command {
        match platform().java_home() {
            // An attach to a process under QEMU is Linux's own.
            Some(home) if name == "java" || name == "jcmd" && platform().is_windows() => {
                let mut tool =
                    clean(platform().command(home.join("bin").join(platform().program_file(name))));
                let prefix = if name == "java" { "" } else { "-J" };
                tool.args(platform().java_options().iter().map(|option| format!("{prefix}{option}")));
                tool
            }
            _ => self.native_tool(name),
        }
    }

    /// The same for this machine, whatever the platform.
    pub(crate) fn native_tool(&self, name: &str) -> Command {
        clean(Command::new(executable(&self.home.join("bin"), name)))
    }

    /// The folders that hold `jvmti.h` and `jni_md.h`.
    pub fn include_dirs(&self) -> [PathBuf; 2] {
        let (home, system) = match (platform().java_home(), env::consts::OS) {
            (Some(home), _) if platform().is_windows() => (home, "win32"),
            (_, "macos") => (self.home.clone(), "darwin"),
            (_, "windows") => (self.home.clone(), "win32"),
            (_, other) => (self.home.clone(), other),
        };
        [home.join("include"), home.join("include").join(system)]
    }

    fn find() -> Result<Self, String> {
        let bin = match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Path::new(&home).join("bin"),
            None => bin_on_path().ok_or("JAVA_HOME is not set and there is no javac on PATH")?,
        };
        if !executable(&bin, "javac").is_file() {
            return Err(format!("JAVA_HOME is set, but there is no javac in {}", bin.display()));
        }

        // Version managers and macOS put launchers on PATH, so only the JVM knows where its home is.
        let java = executable(&bin, "java");
        let answer = clean(Command::new(&java)).args(["-XshowSettings:properties", "-version"]).output();
        let answer = answer.map_err(|error| format!("cannot run {}: {error}", java.display()))?;
        let settings = String::from_utf8_lossy(&answer.stderr);
        let property = |name: &str| {
            let found = settings.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "));
            found.ok_or_else(|| format!("{} does not report {name}:\n{settings}", java.display()))
        };

        let version = property("java.specification.version")?;
        let version = version.strip_prefix("1.").unwrap_or(version);
        let version = version.parse().map_err(|_| format!("{version} is not a Java version"))?;
        let mut home = PathBuf::from(property("java.home")?);
        if version <= 8 && home.ends_with("jre") {
            home.pop();
        }
        Ok(Self { home, build: property("java.runtime.version")?.to_owned(), version })
    }
}

fn bin_on_path() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let bin = env::split_paths(&path).find(|dir| executable(dir, "javac").is_file())?;
    // The `java` beside a link to javac may belong to another installation.
    let target = executable(&bin, "javac").canonicalize().ok()?;
    let beside_target = target.parent().filter(|dir| executable(dir, "javac").is_file());
    Some(beside_target.map_or(bin, Path::to_owned))
}

fn executable(dir: &Path, name: &str) -> PathBuf {
    dir.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}

fn clean(mut command: Command) -> Command {
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH"] {
        command.env_remove(name);
    }
    command
}

/// Whether the JDK is older than `version`. If so, it says past the capture of output that the test is skipped.
pub fn is_skipped_before(version: u32) -> bool {
    let is_skipped = jdk().version() < version;
    if is_skipped {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let line = format!("SKIPPED {test}: it needs JDK {version}\n");
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).expect("standard error is open");
    }
    is_skipped
}

/// The option that loads a class on the class path as a Java agent that may change classes. Its jar is put in `scratch`.
pub fn java_agent(scratch: &Scratch, class: &str) -> String {
    let [manifest, jar] = ["manifest", "agent.jar"].map(|name| scratch.path().join(name));
    let text = format!("Premain-Class: {class}\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n");
    std::fs::write(&manifest, text).expect("a manifest");
    run_tool(jdk().tool("jar").arg("cfm").args([&jar, &manifest]));
    format!("-javaagent:{}", jar.display())
}
