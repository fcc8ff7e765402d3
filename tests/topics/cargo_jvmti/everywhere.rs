//! What the commands do on every system. `.ci/test-on windows cargo_jvmti::everywhere` runs it there.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jvmti_tests::{
    Java, Running, Scratch, agent, cargo_jvmti, is_skipped_before, jvmti_command, platform, run_failing_tool,
    run_tool, spawn_tool,
};

/// An operator, with a folder to work in, and one whose name is not ASCII for temporary files.
struct Operator {
    dir: Scratch,
    temp: PathBuf,
}

impl Operator {
    fn new() -> Self {
        let dir = Scratch::new();
        let temp = dir.path().join("José's temp");
        fs::create_dir(&temp).unwrap();
        Self { dir, temp }
    }

    fn start(&self, java: Java) -> Running {
        // The build must not count against the JVM's time limit.
        let _built = jvmti_command();
        let mut java = java
            .options(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"])
            .env("TMP", platform().path(&self.temp))
            .spawn();
        java.wait_for("ready");
        java
    }

    fn command(&self, program: PathBuf, subcommand: &str, java: &Running, args: &[&str]) -> Command {
        let mut command = platform().command(program);
        command.args([subcommand, &java.pid().to_string()]).args(args).current_dir(self.dir.path());
        command.envs(platform().java_home().map(|home| ("JAVA_HOME", platform().path(home))));
        // The JVM that relays an attach must not take the user's agents.
        command.env("TMP", platform().path(&self.temp)).env("JAVA_TOOL_OPTIONS", "-agentlib:missing");
        command
    }

    fn jvmti(&self, subcommand: &str, java: &Running, args: &[&str]) -> Command {
        self.command(jvmti_command(), subcommand, java, args)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.path().join(file)).unwrap()
    }
}

#[test]
fn an_agent_is_attached_with_any_options_and_detached() {
    let operator = Operator::new();
    let java = operator.start(Java::program("Echo"));
    let library = operator.temp.join(agent("life").file_name().unwrap());
    fs::copy(agent("life"), &library).unwrap();
    let attach = |library: &str, options: &str| {
        operator.command(cargo_jvmti(), "attach", &java, &["--library", library, "--options", options])
    };
    let library = platform().path(library);

    // `jcmd` would take the quotes and the `-h` for its own, and no ANSI code page has the last two characters.
    let case = r#"a=b "c' -h %41 \ é日𝄞"#;
    run_failing_tool(&mut attach(&library, &format!("case={case}")))
        .assert_contains(&format!("unknown case `{case}`"));

    fs::write(operator.dir.path().join("text.dll"), "no library").unwrap();
    run_failing_tool(&mut attach("text.dll", "")).assert_contains("cannot attach");
    if platform().is_windows() {
        run_failing_tool(&mut attach("text.dll", "日"))
            .assert_contains("code page windows-1252, which cannot hold `日`");
        run_failing_tool(&mut attach(&library, &"x".repeat(1024))).assert_contains("at most 1023 bytes");
        run_failing_tool(attach(&library, "").env("JAVA_HOME", "Z:\\none"))
            .assert_contains("an attach needs a JDK");
    }

    run_tool(&mut attach(&library, "case=commands")).assert_contains("Attached ");
    run_failing_tool(&mut attach(&library, "say=error")).assert_contains("as asked");
    run_tool(&mut operator.jvmti("detach", &java, &[])).assert_contains(&format!("Detached {library}"));
    run_failing_tool(&mut operator.jvmti("detach", &java, &[])).assert_contains("runs no agent");
    java.finish().assert_line("hook live attach=true");
}

#[test]
fn tools_run_side_by_side_and_their_results_outlast_the_jvm() {
    if is_skipped_before(11) {
        return;
    }
    let operator = Operator::new();
    let mut java = operator.start(Java::program("cargo_jvmti/Till"));
    run_tool(&mut operator.jvmti("ps", &java, &[]))
        .assert_contains(&format!("{}  ", java.pid()))
        .assert_contains(" Till ");
    run_tool(&mut operator.jvmti("trace", &java, &["Till.price", "--for", "1ms"]))
        .assert_contains("calls of `Till.price`");

    let start = |tool, args: &[&str]| {
        let mut command = spawn_tool(&mut operator.jvmti(tool, &java, args), 0);
        command.wait_for_error("until Ctrl-C");
        command
    };
    let mut watch = start("watch", &["Till.price"]);
    let (alloc, trace) =
        (start("alloc", &["-o", "日本.folded"]), start("trace", &["Till.price", "-o", "spans.json"]));
    java.send("thé");
    assert!(watch.read_line().contains(r#""arguments":{"item":"thé","count":2},"result":6"#));
    run_tool(&mut operator.jvmti("dump", &java, &[])).assert_contains(" Till.price\n");

    // Wine makes a Ctrl-C of it.
    run_tool(Command::new("sh").args(["-c", &format!("kill -INT {}", alloc.pid())]));
    alloc.finish().assert_line("Wrote 日本.folded");
    java.finish();
    watch.finish().assert_contains("has exited");
    trace.finish().assert_contains(" Till.price\n");
    assert!(operator.read("日本.folded").contains("Till.main;Till.print;byte[] "));
    assert!(operator.read("spans.json").contains("Till.price"));
    let left = fs::read_dir(&operator.temp).unwrap().flatten().filter(|entry| entry.path().is_dir());
    assert_eq!(left.filter(|entry| entry.file_name().to_string_lossy().starts_with("jvmti-")).count(), 0);
}
