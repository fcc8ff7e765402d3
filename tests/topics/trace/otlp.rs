//! The option `otlp`.

use std::convert::identity;
use std::time::{Duration, SystemTime};

use jvmti_tests::{Java, jdk};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use prost::Message;

use super::collector::{Collector, OK, Reply, attribute, trees};
use super::file::Trace;
use super::{program, rows, run, scratch};

fn options(collector: &Collector, methods: &str) -> String {
    format!("otlp=http://{},methods={methods}", collector.address)
}

fn sending(java: Java, replies: &[Reply], methods: &str) -> (Collector, jvmti_tests::Running) {
    let collector = Collector::start(replies, identity);
    let java = java.agent("jvmti_tools", options(&collector, methods)).spawn();
    (collector, java)
}

#[test]
fn spans_nest_as_the_calls_did_and_are_in_the_file_too() {
    let ((_dir, path), has_virtual, before) = (scratch(), jdk().version() >= 21, SystemTime::now());
    let java = program().args(["threads", "fail", "construct"]).args(has_virtual.then_some("virtual"));
    let (collector, mut java) = sending(java, &[OK], &format!("Traced$Work.*,trace='{}'", path.display()));
    run(&mut java, "leaf");
    // The end of `<init>` is heard only when its thread ends.
    let count = 7505 + if has_virtual { 18 } else { 0 };
    let mut spans = collector.spans(count);
    let output = java.finish();
    spans.extend(collector.spans(1));
    assert_eq!((spans.len(), Trace::read(&path).calls().len()), (count + 1, count + 1));
    assert_eq!(output.count("[jvmti_tools]"), 1, "{output}");

    let trees = trees(&spans);
    let of = |thread: &str| Vec::from_iter(trees.iter().filter_map(|tree| tree.strip_prefix(thread)));
    assert_eq!(of("main "), ["fail(fail)", "<init>", "after(leaf)", "leaf"]);
    assert_eq!([of("worker "), of("\"odd\0\n\u{1f600} ")].concat(), ["nest(nest(nest(nest(leaf))))"; 1500]);
    assert_eq!(of("v1 "), Vec::from_iter(has_virtual.then_some("hop(leaf leaf leaf leaf leaf)")));
    for span in &spans {
        let is_failed = span.status.as_ref().is_some_and(|status| status.code() == StatusCode::Error);
        let expected = match &*span.name {
            "Traced$Work.fail" => Some("java.lang.IllegalStateException"),
            "Traced$Work.<init>" => Some("unknown"),
            _ => None,
        };
        assert_eq!((attribute(&span.attributes, "error.type"), is_failed), (expected, expected.is_some()));
        let start = SystemTime::UNIX_EPOCH + Duration::from_nanos(span.start_time_unix_nano);
        assert!((before..SystemTime::now()).contains(&start), "{span:?}");
    }
}

#[test]
fn a_child_is_sent_while_its_parent_runs_and_the_parent_at_exit() {
    let java = program().arg("slow").env("OTEL_SERVICE_NAME", "till");
    let java = java.env("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,team=pay");
    let java = java.env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20a=b, x-tenant=7");
    let (collector, mut java) = sending(java, &[OK], "Traced.main|Traced$Work.slow,min=250ms");
    let mut first = collector.next();
    assert!(first.head.starts_with("POST /v1/traces HTTP/1.1\r\n"), "{}", first.head);
    for header in ["authorization: Bearer a=b", "x-tenant: 7", "content-type: application/x-protobuf"] {
        assert!(first.head.lines().any(|line| line == header), "{}", first.head);
    }
    assert_eq!(
        ["service.name", "team"].map(|key| attribute(&first.resource, key)),
        [Some("till"), Some("pay")]
    );
    run(&mut java, "slow");
    java.finish();
    first.spans.extend(collector.spans(2));
    assert_eq!(trees(&first.spans), ["main main(slow slow)"]);
}

#[test]
fn a_call_from_before_the_attach_is_no_parent_and_a_busy_collector_is_asked_again() {
    let collector = Collector::start(&[Reply::With("503 Service Unavailable", Vec::new()), OK], identity);
    let mut java = program().arg("leaf").spawn();
    java.wait_for("did leaf");
    assert!(java.attach("jvmti_tools", &options(&collector, "Traced*")));
    run(&mut java, "fail");
    let refused = collector.next().spans;
    let spans = collector.spans(3);
    assert!(spans.starts_with(&refused));
    assert_eq!(trees(&spans), ["main run(fail(fail))"]);
    assert!(java.attach("jvmti_tools", "stop"));
    java.finish();
}

#[test]
fn a_constructor_whose_end_is_heard_late_adopts_no_sibling() {
    let (collector, java) = sending(program().arg("construct"), &[OK], "Traced.run|Traced$Work.*");
    assert_eq!(trees(&collector.spans(4)), ["main run(<init> after(leaf))"]);
    java.finish();
}

#[test]
fn outermost_calls_are_roots() {
    let (collector, java) = sending(program().args(["fail", "leaf"]), &[OK], "Traced$Work.*,outermost");
    assert_eq!(trees(&collector.spans(2)), ["main fail", "main leaf"]);
    java.finish();
}

#[test]
fn a_failing_collector_gives_one_message_with_the_cause() {
    let partial_success =
        Some(ExportTracePartialSuccess { rejected_spans: 1, error_message: "too\nold".into() });
    for (reply, cause) in [
        (Reply::HangUp, "Peer disconnected"),
        (Reply::With("401 Unauthorized", Vec::new()), "it answers 401 Unauthorized"),
        (Reply::With("307 Temporary Redirect\r\nlocation: /other", Vec::new()), "it answers 307"),
        (Reply::With("200 OK\r\ncontent-type: text/html", "<p>".into()), "a web page"),
        (
            Reply::With("200 OK", ExportTraceServiceResponse { partial_success }.encode_to_vec()),
            r"some: too\nold",
        ),
    ] {
        let (collector, mut java) = sending(program().arg("leaf"), &[reply], "Traced$Work.*");
        let message =
            java.wait_for_error(&format!("cannot send spans to http://{}/v1/traces: ", collector.address));
        assert!(message.contains(cause), "{message}");
        run(&mut java, "leaf");
        let output = java.finish();
        assert_eq!((output.count("cannot send"), output.count("[jvmti_tools]")), (1, 2), "{output}");
        output.assert_line("2 of 2 spans have not reached the collector.");
    }
}

#[test]
fn a_silent_collector_stalls_nothing() {
    let (collector, mut java) = sending(program().arg("leaf"), &[Reply::Never], "Traced$Work.*");
    collector.next();
    // This is more than may wait.
    run(&mut java, "flood");
    let output = java.finish();
    assert_eq!(
        (output.count("cannot send"), rows(&output, "Traced$Work.leaf")),
        (1, vec![[201, 0]]),
        "{output}"
    );
    output.assert_line("201 of 201 spans have not reached the collector.");
}

#[test]
fn bad_settings_are_refused() {
    for (options, cause) in [
        ("otlp=localhost:4318,methods=A.b", "as in `otlp=http://localhost:4318`"),
        ("otlp,methods=A.b", "`otlp` needs a URL"),
        ("otlp=http://127.0.0.1:1", "needs `methods=PATTERN`"),
        (
            "otlp=https://127.0.0.1:1,methods=A.b",
            "cannot read missing.pem, which OTEL_EXPORTER_OTLP_CERTIFICATE names",
        ),
    ] {
        let java = program().env("OTEL_EXPORTER_OTLP_CERTIFICATE", "missing.pem");
        java.agent("jvmti_tools", options).exit_code(1).run().assert_contains(cause);
    }
}
