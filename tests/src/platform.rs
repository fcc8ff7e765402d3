//! The platform of the JVM under test. The tests themselves are always built for this machine.

use std::env::{self, consts};
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

/// Where the JVM and its agents run.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Platform {
    /// This machine.
    Native,
    /// Windows on x86-64, under Wine.
    Windows,
    /// Linux on 64-bit ARM, under QEMU.
    Aarch64,
}

/// The platform that `.ci/test-on` has named in `JVMTI_PLATFORM`.
pub fn platform() -> Platform {
    match env::var("JVMTI_PLATFORM").as_deref() {
        Err(_) => Platform::Native,
        Ok("windows") => Platform::Windows,
        Ok("aarch64") => Platform::Aarch64,
        Ok(other) => panic!("JVMTI_PLATFORM is `{other}`, not `windows` or `aarch64`"),
    }
}

/// A part of what `.ci/provide` has set up.
fn provided(name: &str) -> PathBuf {
    let folder = env::var_os("JVMTI_PLATFORM_DIR").expect("JVMTI_PLATFORM_DIR, which `.ci/test-on` sets");
    Path::new(&folder).join(name)
}

impl Platform {
    /// Whether it is Windows.
    pub fn is_windows(self) -> bool {
        self == Self::Windows
    }

    /// Whether ZGC starts, on a JDK that has it. Wine lacks the calls by which it reserves its heap.
    pub fn runs_zgc(self) -> bool {
        !self.is_windows()
    }

    /// A command for a program that was built for it.
    pub fn command(self, program: impl AsRef<Path>) -> Command {
        let mut command = match self {
            Self::Native => return Command::new(program.as_ref()),
            Self::Windows => {
                LazyLock::force(&WINE_SESSION);
                wine()
            }
            Self::Aarch64 => {
                // The default has pointer authentication, which QEMU emulates slowly.
                let mut qemu = Command::new("qemu-aarch64");
                qemu.args(["-cpu", "neoverse-n1", "-L"]).arg(provided("root"));
                qemu
            }
        };
        command.arg(program.as_ref());
        command
    }

    /// An absolute path as its programs write it. To open a file, Wine also takes Linux's spelling.
    pub fn path(self, path: impl AsRef<Path>) -> String {
        let text = path.as_ref().to_str().expect("a path in UTF-8");
        if self.is_windows() && text.starts_with('/') {
            format!("Z:{}", text.replace('/', r"\"))
        } else {
            text.to_owned()
        }
    }

    /// What the system says of a file in a folder that is missing.
    pub fn missing_folder(self) -> &'static str {
        if self.is_windows() { "Path not found" } else { "No such file or directory" }
    }

    pub(crate) fn class_path(self, entries: &[PathBuf]) -> OsString {
        if self.is_windows() {
            Vec::from_iter(entries.iter().map(|entry| self.path(entry))).join(";").into()
        } else {
            env::join_paths(entries).expect("class path entries without a separator")
        }
    }

    pub(crate) fn library_file(self, name: &str) -> String {
        if self.is_windows() {
            format!("{name}.dll")
        } else {
            format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)
        }
    }

    pub(crate) fn program_file(self, name: &str) -> String {
        format!("{name}{}", if self.is_windows() { ".exe" } else { consts::EXE_SUFFIX })
    }

    /// Its own JDK or JRE, unless that is the machine's.
    pub fn java_home(self) -> Option<PathBuf> {
        (self != Self::Native).then(|| provided("jdk"))
    }

    /// What its JVM needs to run here.
    pub(crate) fn java_options(self) -> &'static [&'static str] {
        match self {
            Self::Native => &[],
            // Wine fails the JVM's query of processor groups, and each start would print a warning.
            Self::Windows => &["-XX:-PrintWarnings"],
            // The default starts a helper program for ARM, which Linux cannot run without QEMU.
            Self::Aarch64 => &["-Djdk.lang.Process.launchMechanism=FORK"],
        }
    }

    pub(crate) fn cargo_args(self) -> Vec<OsString> {
        let target = match self {
            Self::Native => return Vec::new(),
            Self::Windows => "x86_64-pc-windows-msvc",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        };
        vec!["--target".into(), target.into(), "--config".into(), provided("cargo.toml").into()]
    }

    pub(crate) fn c_compiler(self) -> OsString {
        match self {
            Self::Native => env::var_os("CC").unwrap_or_else(|| "cc".into()),
            Self::Windows => "x86_64-w64-mingw32-gcc".into(),
            Self::Aarch64 => "aarch64-linux-gnu-gcc".into(),
        }
    }

    /// A time limit for this machine, as one for the platform.
    pub(crate) fn stretch(self, limit: Duration) -> Duration {
        if self == Self::Aarch64 { limit * 5 } else { limit }
    }
}

/// Wine's services keep the output of its first program open, so that is this one. It ends when its input does, with
/// this process, and the services follow.
static WINE_SESSION: LazyLock<Child> = LazyLock::new(|| {
    let mut shell = wine();
    shell.arg("cmd").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut shell = shell.spawn().expect("wine on PATH");
    let greeting = BufReader::new(shell.stdout.as_mut().expect("a pipe")).read_line(&mut String::new());
    assert!(greeting.is_ok_and(|length| length > 0), "`wine cmd` does not start");
    shell
});

fn wine() -> Command {
    let mut wine = Command::new("wine");
    // With this locale, Linux's names are UTF-8 and the ANSI code page is 1252.
    wine.env("WINEPREFIX", provided("wine")).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
    wine.env("JAVA_HOME", Platform::Windows.path(provided("jdk")));
    wine
}
