//! The archive of `cargo dist`, on glibc 2.17.
//!
//! It makes a release build, and needs micromamba and a JDK that runs on that glibc, as conda-forge's 17 does. So it runs
//! only when it is named: `cargo test --workspace --test dist`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jvmti_tests::{Java, Running, Scratch, jdk, run_tool, spawn_tool, target_dir, workspace_dir};

/// An unpacked archive. It also gets the old dynamic loader, which a program that it runs takes for its own file.
struct Unpacked {
    dir: Scratch,
    glibc: PathBuf,
}

impl Unpacked {
    fn new() -> Self {
        let built = Command::new(env!("CARGO")).arg("dist").current_dir(workspace_dir()).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let (archive, dir) = (String::from_utf8(built.stdout).unwrap(), Scratch::new());
        assert!(Path::new(archive.trim()).starts_with(target_dir().join("dist")), "{archive}");
        run_tool(
            Command::new("tar").args(["--strip-components=1", "-xf", archive.trim()]).current_dir(dir.path()),
        );
        let glibc = target_dir().join("dist-build/glibc-2.17-x86_64/x86_64-conda-linux-gnu/sysroot/lib64");
        fs::copy(glibc.join("ld-2.17.so"), dir.path().join("ld.so")).unwrap();
        Self { dir, glibc }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn on_old_glibc(&self, program: impl AsRef<Path>) -> Command {
        // The machine's libgcc_s needs a newer glibc, so that comes from the JDK's conda environment.
        let libraries = [
            self.glibc.clone(),
            jdk().home().join("lib"),
            jdk().home().join("lib/server"),
            jdk().home().join(".."),
        ];
        let mut command = Command::new(self.file("ld.so"));
        command.args(["--inhibit-cache", "--library-path"]).arg(std::env::join_paths(libraries).unwrap());
        command
            .arg(program.as_ref())
            .env("LD_BIND_NOW", "1")
            .env_remove("LD_LIBRARY_PATH")
            .current_dir(self.dir.path());
        command
    }

    fn start(&self, java: Java) -> Running {
        let java = java.command();
        let mut java = spawn_tool(self.on_old_glibc(java.get_program()).args(java.get_args()), 0);
        java.wait_for("ready");
        assert_runs_on_old_glibc(&java);
        java
    }
}

#[track_caller]
fn assert_runs_on_old_glibc(process: &Running) {
    let maps = fs::read_to_string(format!("/proc/{}/maps", process.pid())).unwrap();
    assert!(maps.contains("/libc-2.17.so") && !maps.contains("/libc.so.6"), "{maps}");
}

fn work(java: &mut Running) {
    for _ in 0..100 {
        java.send("tea");
        java.wait_for("sold for 6");
    }
}

#[track_caller]
fn assert_has_results(unpacked: &Unpacked, prefix: &str) {
    for (file, text) in [
        ("cpu.folded", "Till.main;Till.print"),
        ("alloc.folded", "Till.print;byte[] "),
        ("trace.json", "Till.price"),
    ] {
        let result = unpacked.read(&format!("{prefix}-{file}"));
        assert!(result.contains(text), "{prefix}-{file} lacks `{text}`:\n{result}");
    }
}

#[test]
fn the_archive_runs_on_glibc_2_17_and_has_its_licences() {
    let (unpacked, till) = (Unpacked::new(), Java::program("cargo_jvmti/Till"));

    let options = "cpu=start-cpu.folded,alloc=start-alloc.folded,trace=start-trace.json,methods=Till.price";
    let mut java = unpacked.start(till.clone().agent_path(unpacked.file("libjvmti_tools.so"), options));
    work(&mut java);
    java.finish();
    assert_has_results(&unpacked, "start");

    let mut java = unpacked.start(till);
    let pid = java.pid().to_string();
    let jvmti = || unpacked.on_old_glibc(unpacked.file("jvmti"));
    let tools = [
        &["cpu", "-o", "late-cpu.folded"][..],
        &["alloc", "-o", "late-alloc.folded"],
        &["trace", "Till.price", "-o", "late-trace.json"],
    ];
    let commands = tools.map(|args| {
        let mut command = spawn_tool(jvmti().args([args[0], &pid]).args(&args[1..]), 0);
        command.wait_for_error("until Ctrl-C");
        assert_runs_on_old_glibc(&command);
        command
    });
    run_tool(jvmti().args(["ps", &pid])).assert_contains(" Till ").assert_contains("alloc,cpu,");
    work(&mut java);
    for command in commands {
        run_tool(Command::new("kill").args(["-TERM", &command.pid().to_string()]));
        command.finish().assert_contains("Wrote late-");
    }
    java.finish();
    assert_has_results(&unpacked, "late");

    assert!(unpacked.read("LICENSE-MIT").contains("Permission is hereby granted"));
    assert!(unpacked.read("licenses/rust/COPYRIGHT-library.html").contains("Rust Standard Library"));
    let index = unpacked.read("licenses/README.txt");
    let crates = Vec::from_iter(index.lines().filter_map(|line| Some(line.split_once('\t')?.0)));
    for (name, is_linked) in
        [("ring-", true), ("inferno-", true), ("clap-", true), ("jni-0", true), ("syn-", false)]
    {
        assert_eq!(crates.iter().any(|found| found.starts_with(name)), is_linked, "{name} in {index}");
    }
    for name in crates {
        assert!(fs::read_dir(unpacked.file("licenses").join(name)).unwrap().count() > 0, "{name}");
    }
}
