//! The examples of typed hooks, each after an attach. `slow_queries` needs H2, so it is in the test `real_examples`.

use std::fs;

use jvmti_tests::{Java, Running, Scratch, workspace_dir};

fn shop(example: &str, options: &str) -> Running {
    let mut java = Java::program("watch/Shop").arg("sell").spawn();
    java.wait_for("did sell");
    assert!(java.attach(example, options));
    java
}

#[test]
fn each_fits_on_a_screen() {
    for name in ["coverage", "faults", "http_requests", "slow_queries"] {
        let source =
            fs::read_to_string(workspace_dir().join(format!("jvmti-agent/examples/{name}.rs"))).unwrap();
        assert!(source.lines().count() <= 40, "{name}");
    }
}

#[test]
fn http_requests_logs_each_request_once() {
    let mut java = Java::program("examples/Site").spawn();
    java.wait_for("ready");
    java.send("/tea");
    java.wait_for("asked /tea");
    assert!(java.attach("http_requests", ""));
    let requests = [
        ("/tea?cups=2", r#"GET "/tea" 200 in "#),
        ("/a%0Ab", r#"GET "/a\nb" 404 in "#),
        ("/lambda", r#"GET "/lambda" 204 in "#),
        ("/broken", r#"GET "/broken" java.io.IOException: "broken" in "#),
    ];
    for (path, line) in requests {
        java.send(path);
        java.wait_for(line);
    }
    let output = java.finish();
    assert_eq!(output.count("GET "), requests.len(), "{output}");
}

#[test]
fn faults_fails_every_nth_call() {
    let mut java = shop("faults", "methods=Shop.price,throw=java.io.IOException,every=3");
    java.send("sell");
    java.send("sell");
    let output = java.finish();
    let (sold, refused) = ("sold for 6", "refused: no \"jam\"");
    let expected =
        [sold, refused, "did sell", sold, refused, "did sell", "refused: injected", refused, "did sell"];
    assert_eq!(Vec::from_iter(output.stdout.lines()), expected, "{output}");
}

#[test]
fn coverage_lists_the_lines_that_were_reached_and_the_others() {
    let dir = Scratch::new();
    let path = dir.path().join("lcov.info");
    let mut java = shop("coverage", &format!("methods=Shop.price|Shop.never,file='{}'", path.display()));
    java.send("sell");
    java.finish();
    let expected = "SF:Shop.java\nDA:7,1\nDA:8,1\nDA:9,1\nDA:11,1\nDA:17,0\nend_of_record\n";
    assert_eq!(fs::read_to_string(path).unwrap(), expected);
}
