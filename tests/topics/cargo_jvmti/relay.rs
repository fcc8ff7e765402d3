//! The Java program through which the commands attach on Windows and macOS, with this JDK's Attach API.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use jvmti_tests::{Java, Scratch, agent, jdk, platform, run_tool, workspace_dir};

#[test]
fn the_relay_passes_on_options_replies_and_refusals() {
    let (library, classes) = (platform().path(agent("life")), Scratch::new());
    let source = workspace_dir().join("cargo-jvmti/src/attach/portable/JvmtiRelay.java");
    run_tool(jdk().tool("javac").args(["-Xlint:all", "-Werror", "-d"]).arg(classes.path()).arg(source));
    let mut java = Java::program("Echo").spawn();
    java.wait_for("ready");

    let mut relay = jdk().tool("java");
    relay.args(["-XX:+IgnoreUnrecognizedVMOptions", "--add-opens=jdk.attach/sun.tools.attach=ALL-UNNAMED"]);
    relay.arg("-cp").arg(classes.path()).args(["JvmtiRelay", &java.pid().to_string()]).env("LC_ALL", "C");
    let mut relay = relay.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, mut answers) =
        (relay.stdin.take().unwrap(), BufReader::new(relay.stdout.take().unwrap()).split(0));
    let mut ask = |words: [&str; 4]| {
        write!(requests, "{}\0", words.join("\0")).unwrap();
        String::from_utf8(answers.nth(1).unwrap().unwrap()).unwrap()
    };

    let refusal = ask(["load", &library, "true", "case=a=b \"c' -h \\é𝄞"]);
    assert!(refusal.trim_end().ends_with("-1"), "{refusal}");
    let properties = ask(["agentProperties", "", "", ""]);
    assert!(properties.contains(r#"unknown case `a\=b "c' -h \\\u00E9\uD834\uDD1E`"#), "{properties}");
    let success = ask(["load", &library, "true", "case=hooks"]);
    assert_eq!(success.replace("return code: ", "").trim_end(), "ok\n0");
    let libraries = ask(["jcmd", "VM.dynlibs", "", ""]);
    assert!(libraries.starts_with("ok\n") && libraries.contains(&library), "{libraries}");
    let unknown = ask(["nonsense", "", "", ""]);
    assert!(unknown.starts_with("refused\n") && unknown.contains("nonsense"), "{unknown}");

    java.finish().assert_line("hook live attach=true");
    let gone = ask(["agentProperties", "", "", ""]);
    assert!(gone.starts_with("broken\n"), "{gone}");
    drop(requests);
    assert!(relay.wait().unwrap().success());
}
