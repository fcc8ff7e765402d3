//! Real programs answer as without an agent when all of their methods and the JDK's are woven and verified,
//! also with all arguments, lines and locals.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use jvmti_tests::{Java, Profile, Scratch, build_agent, is_skipped_before, jdk, tests_dir};

static AGENT: LazyLock<PathBuf> = LazyLock::new(|| build_agent("woven_code", Profile::Release));

const EACH_CALL: [&str; 2] = ["everything * 0", "hooks * 0"];

/// A folder of jars that take the place of Debian's, whose H2 and ecj need JDK 11.
fn other_jars() -> Option<PathBuf> {
    env::var_os("JVMTI_JARS").map(PathBuf::from)
}

fn program(package: &str, jars: &[&str], main_class: &str) -> Java {
    let java = Java::program(&format!("woven_code/{main_class}")).without_jni_checks();
    let java = java.options(["-Xverify:all", "-Xmx256m"]).time_limit(Duration::from_secs(900));
    jars.iter().fold(java, |java, jar| {
        let other = other_jars().map(|folder| folder.join(jar)).filter(|jar| jar.exists());
        let jar = other.unwrap_or_else(|| Path::new("/usr/share/java").join(jar));
        assert!(jar.exists(), "{} is missing: install Debian's {package}", jar.display());
        java.class_path(jar)
    })
}

fn input(name: &str) -> PathBuf {
    tests_dir().join("topics/woven_code").join(name)
}

fn compare(java: Java, answer: impl Fn(String) -> String) -> String {
    compare_with(&EACH_CALL, true, java, answer)
}

/// Runs it without an agent, with each of the options `each_call`, and with clocks that start late. Gives its answer, which
/// `answer` makes of what it prints.
fn compare_with(
    each_call: &[&str],
    has_locals: bool,
    java: Java,
    answer: impl Fn(String) -> String,
) -> String {
    let plain = answer(java.clone().run().stdout);
    for options in each_call.iter().chain(&["quiet * 1"]) {
        let output = java.clone().agent_path(&*AGENT, options).run();
        assert_eq!(answer(output.stdout.clone()), plain, "{output}");
        assert!(output.number("events") > if options.ends_with('0') { 1_000_000 } else { 10 }, "{output}");
        assert_eq!(output.number("locals") > 100_000, has_locals && options.starts_with("hooks"), "{output}");
        // A class that fails verification when it is retransformed keeps its own code, and the program runs on.
        let causes = ["empty `finalize`", "8,000 bytes", ".reachabilityFence(", ".executePrivileged("];
        let is_expected = |line: &str| {
            causes.iter().any(|cause| line.contains(cause))
                // A few huge methods have no room for all locals at each line.
                || options.starts_with("hooks") && line.contains("a limit of the class file")
        };
        assert!(output.lines().filter(|line| line.contains("not watched")).all(is_expected), "{output}");
    }
    plain
}

#[test]
fn h2() {
    if other_jars().is_none() && is_skipped_before(11) {
        return;
    }
    let java = program("libh2-java", &["h2.jar"], "org.h2.tools.RunScript");
    let java = java.args(["-url", "jdbc:h2:mem:", "-showResults", "-continueOnError", "-script"]);
    assert!(compare(java.arg(input("programs/orders.sql")), |text| text).contains("--> answer 30"));
}

#[test]
fn rhino() {
    let java = program("rhino", &["js.jar"], "org.mozilla.javascript.tools.shell.Main");
    let java = java.args(["-version", "200", "-opt", "9"]).arg(input("programs/words.js"));
    assert!(compare(java, |text| text).contains("answer 111587"));
}

#[test]
fn ecj() {
    if other_jars().is_none() && is_skipped_before(11) {
        return;
    }
    let scratch = Scratch::new();
    let java = program("ecj", &["eclipse-jdt-core.jar"], "org.eclipse.jdt.internal.compiler.batch.Main");
    // ecj reads the file `release`, which some builds of the JDK lack.
    let home = Scratch::new();
    fs::write(home.path().join("release"), format!("JAVA_VERSION=\"{}\"\n", jdk().version())).unwrap();
    std::os::unix::fs::symlink(jdk().home().join("lib"), home.path().join("lib")).unwrap();
    let java =
        if jdk().version() == 8 { java.arg("-8") } else { java.args(["-11", "--system"]).arg(home.path()) };
    let java = java.args(["-proc:none", "-nowarn", "-g", "-d"]).arg(scratch.path());
    let take_classes = |text| {
        let mut paths: Vec<_> =
            fs::read_dir(scratch.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let classes: Vec<_> = paths.iter().map(|path| (path, fs::read(path).unwrap())).collect();
        paths.iter().for_each(|path| fs::remove_file(path).unwrap());
        format!("{text}{classes:?}")
    };
    let java = java.args(["java/Paths.java", "java/Lines.java"].map(input));
    // Debian 11's is compiled without `-g`.
    let answer = compare_with(&EACH_CALL, other_jars().is_none(), java, take_classes);
    assert!(answer.contains("Paths$Subject.class"));
}

#[test]
fn groovy() {
    let java = program("groovy", &["groovy-all.jar"], "groovy.ui.GroovyMain");
    assert!(
        compare(java.arg(input("programs/shapes.groovy")), |text| text).contains("answer Square of 49 hello")
    );
}

#[test]
fn clojure() {
    let java = program("clojure", &["clojure.jar", "spec.alpha.jar", "core.specs.alpha.jar"], "clojure.main");
    // The rows fit the heap only if `this` is not kept.
    assert!(
        compare_with(&["quiet * 0"], false, java.arg(input("programs/rows.clj")), |text| text)
            .contains("answer 524288000")
    );
}
