//! A JVM that runs as another user in its own mount and pid namespaces, and a host with only the unpacked commands.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jvmti_tests::{Running, Scratch, agent, cargo_jvmti, classes, jdk, jvmti_command, run_tool, spawn_tool};

pub(crate) const USER: u32 = 54321;
pub(crate) const AS_USER: [&str; 4] = ["setpriv", "--reuid=54321", "--regid=54322", "--clear-groups"];

/// Gives the container a `/tmp` of its own, with the JDK, the program and a copy of the commands.
/// It covers the host's folder of the commands.
const SCRIPT: &str = r#"set -e
mount -t tmpfs -o "mode=1777,$OPTIONS" none tmp
mkdir tmp/jdk tmp/classes tmp/opt
mount --bind "$JDK" tmp/jdk
mount --bind "$CLASSES" tmp/classes
mount --bind shared tmp/opt
mount -t tmpfs none unpacked
mount --rbind tmp /tmp
mount -t tmpfs none /var/tmp
cd /
exec "$@" /tmp/jdk/bin/java -Xcheck:jni -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp /tmp/classes Till"#;

pub(crate) struct Container {
    pub(crate) java: Running,
    /// As the host sees it.
    pub(crate) pid: String,
    host: Scratch,
}

impl Container {
    /// `mount_options` are for its `/tmp`, and `privileges` for `setpriv`.
    pub(crate) fn start(mount_options: &str, privileges: &[&str]) -> Self {
        assert_eq!(fs::metadata("/proc/self").unwrap().uid(), 0, "this test needs root");
        let host = Scratch::new();
        let built = [jvmti_command(), cargo_jvmti(), agent("jvmti_tools")];
        let names = built.each_ref().map(|path| path.file_name().unwrap());
        let tar = |dir: &Path| {
            let mut tar = Command::new("tar");
            tar.current_dir(dir).arg("-f").arg(host.path().join("jvmti.tar"));
            tar
        };
        run_tool(tar(built[0].parent().unwrap()).arg("-c").args(names));
        for folder in ["tmp", "work", "unpacked", "shared"] {
            fs::create_dir(host.path().join(folder)).unwrap();
        }
        for folder in ["unpacked", "shared"] {
            run_tool(tar(&host.path().join(folder)).arg("-x"));
        }

        let mut unshare = Command::new("unshare");
        unshare.args(["--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c", SCRIPT, "sh"]);
        // A change of user clears what `--kill-child` has set.
        unshare.args(AS_USER).args(["--pdeathsig", "KILL"]).args(privileges).current_dir(host.path());
        unshare.env("OPTIONS", mount_options).env("JDK", jdk().home()).env("CLASSES", classes("cargo_jvmti"));
        let mut java = spawn_tool(&mut unshare, 0);
        java.wait_for("ready");
        let children = run_tool(Command::new("pgrep").args(["-P", &java.pid().to_string()]));
        Self { java, pid: children.stdout.trim().to_owned(), host }
    }

    /// The host's `jvmti SUBCOMMAND PID ARGS`.
    pub(crate) fn jvmti(&self, subcommand: &str, args: &[&str]) -> Command {
        self.on_host("jvmti", subcommand, args)
    }

    pub(crate) fn on_host(&self, program: &str, subcommand: &str, args: &[&str]) -> Command {
        let mut command = Command::new(self.host.path().join("unpacked").join(program));
        command.env_clear().env("PATH", "").current_dir(self.work(""));
        command.args([subcommand, &self.pid]).args(args);
        command
    }

    /// `jvmti ARGS` in the container, behind a `prefix` that picks the user.
    pub(crate) fn exec(&self, prefix: &[&str], args: &[&str]) -> Command {
        let mut command = Command::new("nsenter");
        command
            .args(["--mount", "--pid", "--target", &self.pid])
            .args(prefix)
            .arg("/tmp/opt/jvmti")
            .args(args);
        command
    }

    /// A path in the operator's working folder.
    pub(crate) fn work(&self, name: &str) -> PathBuf {
        self.host.path().join("work").join(name)
    }

    pub(crate) fn inside(&self, path: &str) -> PathBuf {
        format!("/proc/{}/root{path}", self.pid).into()
    }

    /// What the commands have put into the container, and not removed.
    fn leftovers(&self) -> Vec<PathBuf> {
        let entries = ["/tmp", "/var/tmp"]
            .into_iter()
            .flat_map(|dir| fs::read_dir(self.inside(dir)).unwrap().flatten());
        let is_own = |name: &str| {
            ["jdk", "classes", "opt", ".java_pid1"].contains(&name) || name.starts_with("hsperfdata")
        };
        entries
            .filter(|entry| !is_own(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect()
    }

    /// Waits for the session's folder that has this file.
    #[track_caller]
    pub(crate) fn folder_with(&self, file: &str) -> PathBuf {
        wait_for(|| self.leftovers().into_iter().find(|folder| folder.join(file).exists()))
    }

    /// Waits until `jvmti ps` shows these tools.
    #[track_caller]
    pub(crate) fn wait_for_tools(&self, tools: &str) {
        wait_for(|| {
            run_tool(&mut self.jvmti("ps", &[])).stdout.ends_with(&format!(" {tools}\n")).then_some(())
        });
    }

    pub(crate) fn sell(&mut self, item: &str) {
        self.java.send(item);
        self.java.wait_for("sold for 6");
    }

    pub(crate) fn finish(self) {
        assert_eq!(self.leftovers(), [""; 0].map(PathBuf::from));
        self.java.finish().assert_lacks("Full thread dump");
    }
}

#[track_caller]
fn wait_for<T>(look: impl Fn() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed().as_secs() < 90, "it never came about");
        sleep(Duration::from_millis(200));
    }
}
