//! The `trace` tool.

mod collector;
mod faults;
pub(crate) mod file;
mod otlp;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jvmti_tests::{Java, Output, Running, Scratch, jdk, platform};

use self::file::{Trace, outline};

fn options(path: &Path, methods: &str) -> String {
    format!("trace='{}',methods={methods}", path.display())
}

fn work(path: &Path) -> String {
    options(path, "Traced$Work.*")
}

fn program() -> Java {
    Java::program("trace/Traced")
}

fn scratch() -> (Scratch, PathBuf) {
    let dir = Scratch::new();
    let path = dir.path().join("trace.json");
    (dir, path)
}

fn traced(java: Java, methods: &str) -> (Output, Trace) {
    let (_dir, path) = scratch();
    let output = java.agent("jvmti_tools", options(&path, methods)).run();
    (output, Trace::read(&path))
}

/// The calls and the unwinds of `method`, in each table that has it.
fn rows(output: &Output, method: &str) -> Vec<[usize; 2]> {
    let rows = output.stderr.lines().filter(|line| line.ends_with(&format!("  {method}")));
    rows.map(|row| [0, 1].map(|cell| row.split_whitespace().nth(cell).unwrap().parse().unwrap())).collect()
}

static RUN: LazyLock<(Output, Trace)> = LazyLock::new(|| {
    let java = program().args(["threads", "fail", "construct", "collect"]);
    traced(java.args((jdk().version() >= 21).then_some("virtual")), "Traced$Work.*")
});

#[test]
fn each_thread_has_a_track_of_nested_spans() {
    let tracks = [RUN.1.tracks("worker"), RUN.1.tracks("\"odd\0\n\u{1f600}")].concat();
    assert_eq!(tracks.len(), 3);
    for spans in tracks {
        assert_eq!(outline(spans), ["0:nest 1:nest 2:nest 3:nest 4:leaf"; 500].join(" "));
    }
}

#[test]
fn virtual_threads_have_tracks_of_their_own() {
    let tracks = ["v1", "v2", "unnamed thread "].map(|name| RUN.1.tracks(name)).concat();
    assert_eq!(tracks.len(), if jdk().version() >= 21 { 3 } else { 0 });
    for spans in tracks {
        assert_eq!(outline(spans), "0:hop 1:leaf 1:leaf 1:leaf 1:leaf 1:leaf");
    }
    assert!(RUN.1.tracks("ForkJoinPool").is_empty());
}

#[test]
fn unwinds_are_marked() {
    let main = RUN.1.tracks("main")[0];
    assert_eq!(outline(main), "0:fail 1:fail 0:<init> 0:after 1:leaf 0:collect");
    let marks: Vec<_> = main.iter().map(|span| (&*span.category, span.exception.as_deref())).collect();
    let (thrown, returned) = (("unwound", Some("java.lang.IllegalStateException")), ("call", None));
    assert_eq!(marks, [thrown, thrown, ("unwound", Some("unknown")), returned, returned, returned]);
}

#[test]
fn a_pause_lies_within_the_call_that_caused_it() {
    let call = RUN.1.tracks("main")[0].last().unwrap();
    let pauses = RUN.1.tracks("GC pauses")[0];
    assert!(
        pauses.iter().any(|pause| call.start < pause.start && pause.end < call.end),
        "{call:?} {pauses:?}"
    );
}

#[test]
fn the_table_counts_the_calls() {
    let output = &RUN.0;
    assert_eq!(rows(output, "Traced$Work.nest"), [[6000, 0]], "{output}");
    assert_eq!(rows(output, "Traced$Work.fail"), [[2, 2]], "{output}");
    assert_eq!(output.count("[jvmti_tools]"), 1, "{output}");
    output.assert_line("[jvmti_tools] calls of `Traced$Work.*`");
}

#[test]
fn a_slow_method_has_its_row_after_many_quick_ones() {
    let (output, _) = traced(Java::program("trace/Wide"), "Wide$Copy*.<init>|Wide.slow");
    assert_eq!(
        [rows(&output, "Wide.slow"), rows(&output, "(other methods)")],
        [[[1, 0]], [[101, 0]]],
        "{output}"
    );
}

#[test]
fn min_leaves_short_calls_out() {
    let (output, trace) = traced(program().args(["threads", "slow"]), "Traced$Work.*,min=0.25s");
    // On a busy machine any call can be slow.
    assert!(trace.calls().iter().all(|span| span.end - span.start >= 250_000_000), "{trace:?}");
    assert_eq!(rows(&output, "Traced$Work.slow"), [[1, 0]], "{output}");
    output.assert_contains("those shorter than 250ms are left out");
}

#[test]
fn bad_options_are_refused() {
    for (options, cause) in [
        ("trace=t.json", "`trace` needs `methods=PATTERN`"),
        ("trace", "jcmd cuts options at `=`"),
        ("trace=t.json,methods=a/B.c", "option `methods`: bad pattern `a/B.c`: write packages with dots"),
        ("trace=t.json,methods=A.b,min=5", "option `min` cannot be `5`: expected a number and a unit"),
        ("trace=t.json,methods=A.b,min=-1ms", "option `min` cannot be `-1ms`"),
        ("methods=A.b", "`methods` needs `trace` or"),
        ("perfmap=p.map,min=1ms", "`min` needs `trace` or"),
        ("trace=missing/t.json,methods=A.b", &format!("t.json: {}", platform().missing_folder())),
    ] {
        program().agent("jvmti_tools", options).exit_code(1).run().assert_contains(cause);
    }
}

fn run(java: &mut Running, command: &str) {
    java.send(command);
    java.wait_for(&format!("did {command}"));
}

fn code(java: &mut Running) -> String {
    java.send("show");
    let code = java.wait_for("code [");
    java.wait_for("did show");
    code
}

#[test]
fn attaches_dump_stop_and_start_again() {
    let ((_one, first), (_two, second)) = (scratch(), scratch());
    let mut java = program().agent("waiting_code", "").spawn();
    let own = code(&mut java);

    assert!(java.attach("jvmti_tools", &work(&first)));
    assert!(code(&mut java).len() > own.len());
    assert!(java.attach("jvmti_tools", "dump"));
    assert_eq!(outline(Trace::read(&first).calls()), "0:show");
    run(&mut java, "leaf");
    assert!(java.attach("jvmti_tools", "stop"));
    assert_eq!(code(&mut java), own);

    assert!(java.attach("jvmti_tools", &work(&second)));
    run(&mut java, "fail");
    assert!(java.attach("jvmti_tools", "stop"));
    assert_eq!(code(&mut java), own);

    assert!(java.attach("jvmti_tools", &options(&second.with_extension("%p"), "Traced$Work.collect")));
    run(&mut java, "collect");
    let third = second.with_extension(java.pid().to_string());
    let output = java.finish();
    let outlines = [first, second, third].map(|path| outline(Trace::read(&path).calls()));
    assert_eq!(outlines, ["0:show 0:leaf", "0:fail 1:fail", "0:collect"]);
    let tables =
        ["show", "leaf", "fail", "collect"].map(|name| rows(&output, &format!("Traced$Work.{name}")).len());
    assert_eq!((tables, output.count("[jvmti_tools]")), ([2, 1, 1, 1], 7), "{output}");
    assert_eq!(output.count("tracing `Traced$Work.*`: 9 methods in 1 class so far"), 2, "{output}");
}

#[test]
fn it_runs_beside_another_tool() {
    let (_dir, map) = scratch();
    let (_, trace) = traced(program().arg("fail"), &format!("Traced$Work.*,perfmap='{}'", map.display()));
    assert_eq!(outline(trace.calls()), "0:fail 1:fail");
    assert!(std::fs::read_to_string(map).unwrap().contains("Interpreter"));
}
