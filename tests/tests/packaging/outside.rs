//! A temporary folder with a registry, a git repository and a cargo home of its own.

use std::env::{self, consts};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti_tests::{jdk, workspace_dir};
use tempfile::TempDir;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(crate) const PUBLISHED: [&str; 7] = [
    "cargo-jvmti",
    "jvmti-agent",
    "jvmti-classfile",
    "jvmti-core",
    "jvmti-macros",
    "jvmti-spec",
    "jvmti-tools",
];

/// Paths start at the folder around the cargo home.
const CONFIG: &str = "
source.crates-io.replace-with = 'folder'
source.folder.directory = 'registry'
build.incremental = false
profile.dev.debug = false
";

/// Where a project gets the crates.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Registry,
    Git,
}

pub(crate) struct Outside {
    dir: TempDir,
    url: String,
}

impl Outside {
    pub(crate) fn new() -> Self {
        let dir = TempDir::with_prefix("jvmti-packaging-").unwrap();
        let url = format!("file://{}", dir.path().join("repository").display());
        let outside = Self { dir, url };
        outside.write("home/config.toml", CONFIG);
        outside.fill_registry();
        outside.fill_repository();
        outside
    }

    /// The registry has the packaged crates, and the dependencies in the versions of Cargo.lock.
    fn fill_registry(&self) {
        let cargo = |args: &[&str]| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(workspace_dir()).args(args).arg("--locked");
            cargo
        };
        succeed(cargo(&["vendor", "--respect-source-config"]).arg(self.path("registry")));
        // The projects that use the crates are their verification.
        let mut package = cargo(&["package", "--allow-dirty", "--no-verify"]);
        package.args(PUBLISHED.iter().flat_map(|name| ["--package", name]));
        succeed(package.arg("--target-dir").arg(self.path("target")));
        for name in PUBLISHED {
            let file = self.path(&format!("target/package/{name}-{VERSION}.crate"));
            succeed(Command::new("tar").current_dir(self.path("registry")).arg("-xzf").arg(file));
            fs::write(self.unpacked(name).join(".cargo-checksum.json"), r#"{"files":{}}"#).unwrap();
        }
    }

    /// A clone would lack what is not committed yet.
    fn fill_repository(&self) {
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            git.current_dir(workspace_dir()).env("GIT_DIR", self.path("repository"));
            // Neither the user's settings nor, inside a hook, the checkout's index.
            git.env("GIT_CONFIG_GLOBAL", self.path("none")).env_remove("GIT_INDEX_FILE");
            succeed(git.args(["-c", "user.name=test", "-c", "user.email="]).args(args));
        };
        git(&["init", "--bare"]);
        git(&["--work-tree=.", "add", "--all"]);
        git(&["--work-tree=.", "commit", "--message=All"]);
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    pub(crate) fn unpacked(&self, name: &str) -> PathBuf {
        self.path(&format!("registry/{name}-{VERSION}"))
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn write_agent(&self, dir: &str, dependencies: &str, code: &str) {
        let name = dir.rsplit('/').next().unwrap();
        let manifest = format!(
            "package = {{ name = '{name}', edition = '2024' }}
            lib.crate-type = ['cdylib']
            lints.rust = {{ warnings = 'deny', unsafe_code = 'forbid' }}
            [dependencies]
            {dependencies}"
        );
        self.write(&format!("{dir}/Cargo.toml"), &manifest);
        self.write(&format!("{dir}/src/lib.rs"), code);
    }

    pub(crate) fn cargo(&self, dir: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.path(dir)).env("CARGO_HOME", self.path("home"));
        cargo.env("CARGO_TARGET_DIR", self.path("target")).env("JAVA_HOME", jdk().home());
        // Some dependencies have a toolchain file, which rustup's `rustc` would obey.
        cargo.env("RUSTC", Path::new(env!("CARGO")).with_file_name(format!("rustc{}", consts::EXE_SUFFIX)));
        // Offline, cargo refuses even a local git URL.
        cargo.env_remove("CARGO_NET_OFFLINE");
        cargo
    }

    pub(crate) fn library(&self, name: &str) -> PathBuf {
        self.path(&format!("target/debug/{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX))
    }

    /// Asserts that all of the framework came from `source`.
    pub(crate) fn assert_locked_to(&self, dir: &str, source: Source) {
        let lock = fs::read_to_string(self.path(dir).join("Cargo.lock")).unwrap();
        let kind = format!("{source:?}").to_lowercase();
        for name in ["jvmti-agent", "jvmti-classfile", "jvmti-core", "jvmti-macros", "jvmti-spec"] {
            let entry = format!("name = \"{name}\"\nversion = \"{VERSION}\"\nsource = \"{kind}+");
            assert!(lock.contains(&entry), "{name} is not from {kind}:\n{lock}");
        }
    }
}

/// `PATH` with `dir` in front.
pub(crate) fn path_with(dir: &Path) -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    env::join_paths([dir.to_owned()].into_iter().chain(env::split_paths(&path))).unwrap()
}

/// Gives the standard output. Unlike `run_tool` it has no time limit, which a cold build could reach.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout.into_owned()
}
