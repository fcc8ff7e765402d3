//! Calls and fields by name, and descriptions of values.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| Java::program("values/Values").agent("values", "").run());

#[track_caller]
fn assert_lines(lines: &str) {
    for line in lines.trim().lines() {
        RUN.assert_line(line.trim());
    }
}

#[test]
fn an_overload_is_chosen_as_in_java() {
    assert_lines(
        r#"picked: "int int long double Object String CharSequence int[] Object"
        all: "true -1 c -2 3 4 0.5 0.25"
        slice: 8
        unboxed: 14
        text: true
        none: None
        void: void
        private: "secret"
        default: "named"
        covariant: "subject"
        on array: class int[]"#,
    );
}

#[test]
fn a_wrong_call_is_an_error() {
    assert_lines(
        "ambiguous: error: Values$Subject.both: the arguments fit each of (java.lang.Object, java.lang.String), (java.lang.String, java.lang.Object)
        wrong class: error: Values$Subject.size takes (java.util.List), and not (java.lang.String)
        wrong count: error: Values$Subject.size takes (java.util.List), and not ()
        narrowing: error: Values$Subject.twice takes (long), and not (double)
        null for primitive: error: Values$Subject.twice takes (long), and not (null)
        unknown: error: Values$Subject has no method `absent`
        constructor: error: Values$Subject has no method `<init>`
        throws: error: Values$Subject.fail: Java threw: java.lang.IllegalStateException: no
        on null: error: cannot reach `length` from null
        on primitive: error: cannot reach `toString` from int",
    );
}

#[test]
fn no_java_gets_an_object_of_the_jdk_that_is_unfinished() {
    let output = Java::program("values/Values").arg("objects").agent("values", "").run();
    for (what, class) in [
        ("string", "lang.String"),
        ("loader", "lang.ClassLoader"),
        ("method", "lang.reflect.Method"),
        ("field", "lang.reflect.Field"),
        ("constructor", "lang.reflect.Constructor"),
        ("type", "lang.invoke.MethodType"),
        ("getter", "lang.invoke.MethodHandle"),
        ("buffer", "nio.DirectByteBuffer"),
    ] {
        output.assert_line(&format!(
            "unfinished {what}: error: the constructor of this java.{class} has not run"
        ));
    }
    output.assert_line(
        "unfinished result: error: cannot set the result of Values.given: \
        the constructor of this java.lang.String has not run",
    );
    output
        .assert_line("void class: \"void\"")
        .assert_line("given own")
        .assert_line("finished getter: \"kept\"");
    if !is_skipped_before(11) {
        output.assert_line(
            "unfinished variable: error: the constructor of this java.lang.invoke.VarHandle has not run",
        );
    }
}

#[test]
fn a_field_of_reflection_is_not_used_at_any_line_before_it_has_its_slot() {
    let output = Java::program("values/HalfMade").agent("values", "").run();
    output.assert_line("half made: error: the constructor of this java.lang.reflect.Field has not run");
    output.assert_line("half made: \"kept\"").assert_line("first field: \"first\"");
}

#[test]
fn the_task_that_frees_a_buffer_is_not_run() {
    let output = Java::program("values/Buffers").agent("values", "").run();
    assert_eq!(output.count("is internal to the JDK: read a field"), 2, "{output}");
}

static KEPT: LazyLock<Output> = LazyLock::new(|| {
    let steps = [
        "updater",
        "array for a call",
        "array for a hook",
        "array for a local",
        "own array",
        "collection",
        "task",
        "freed",
        "bare",
    ];
    let java = Java::program("values/Kept").args(steps).args((jdk().version() > 8).then_some("image"));
    let aligned =
        ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-XX:-UseUnalignedAccesses"];
    java.options(aligned).agent("values", "locals").run()
});

#[test]
fn an_updater_is_not_used_before_it_has_its_offset() {
    KEPT.assert_contains("AtomicReferenceFieldUpdaterImpl has not run").assert_line("half made: \"kept\"");
}

#[test]
fn java_writes_to_a_copy_of_an_array_that_may_be_the_jdks() {
    // The second write puts an equal string in an element's place.
    assert_eq!(KEPT.count("fill: it wrote to an array, of which it had a copy"), 2, "{}", *KEPT);
    KEPT.assert_line("listed: \"[class java.lang.String]\"")
        .assert_line("rows: \"[[0, 0]]\"")
        .assert_line("given: ()")
        .assert_line("assigned: ()");
    for way in ["call", "hook", "local"] {
        KEPT.assert_line(&format!("array for a {way} left: (String)int"));
    }
    KEPT.assert_line("own array: true 7");
}

#[test]
fn an_object_that_only_the_jdk_has_a_type_for_is_not_given_to_java() {
    for what in ["task", "task's cleaner", "task in another", "task in an array"] {
        assert!(KEPT.after(&format!("{what}: error: "))[0].contains("is internal to the JDK"), "{}", *KEPT);
    }
    KEPT.assert_line("task's class: class sun.nio.fs.NativeBuffer$Deallocator");
    KEPT.assert_line("executor's task: \"done\"");
}

#[test]
fn a_collection_of_such_objects_is_only_read() {
    for what in ["cleared", "passed on"] {
        assert!(KEPT.after(&format!("{what}: error: "))[0].ends_with("it can only be read"), "{}", *KEPT);
    }
    KEPT.assert_line("kept is empty: false").assert_line("own is empty: true");
}

#[test]
fn a_value_is_not_changed_where_it_may_be_an_address() {
    let output = Java::program("values/Raw").agent("values", "locals").run();
    output.assert_line("used 7 7 1 8").assert_line("elements 7 2147483647");
    assert_eq!(output.count("may be an address"), 5, "{output}");
    assert!(output.after("local address: error: ")[0].contains("may be an address"), "{output}");
}

#[test]
fn a_direct_buffer_is_used_only_while_it_owns_its_memory() {
    KEPT.assert_line("buffer: 0").assert_line("view: 0");
    let refused = KEPT.count("does not own its memory, or has freed it");
    assert_eq!(refused, if jdk().version() > 8 { 3 } else { 2 }, "{}", *KEPT);
}

#[test]
fn the_jdk_keeps_only_a_copy_of_a_direct_buffer() {
    KEPT.assert_contains(
        "singletonList: it might keep this java.nio.DirectByteBuffer until its memory is freed",
    );
    // JDK 8 has no `setInput` for a buffer.
    assert_eq!(KEPT.count("it might keep this"), if jdk().version() > 8 { 5 } else { 4 }, "{}", *KEPT);
    KEPT.assert_line("copied buffer: 1");
}

#[test]
fn an_object_of_the_jdk_that_has_none_of_its_parts_is_not_called() {
    KEPT.assert_line("bare: error: the constructor of this javax.xml.namespace.QName has not run");
}

#[test]
fn a_class_that_has_only_been_allocated_is_not_called() {
    if is_skipped_before(11) {
        return;
    }
    let output = Java::program("values/Values").arg("class").agent("values", "").run();
    output.assert_line("unfinished class: error: the constructor of this java.lang.Class has not run");
    output.assert_line("loaded Values$Unloaded");
}

#[test]
fn fields_are_read_and_converted() {
    assert_lines(
        r#"hiding: "own"
        inherited: 1099511627776
        widened: 7.0
        narrowed: error: long cannot become i32
        null string: error: null cannot become String
        not a string: error: Values$Subject cannot become String
        length: 3
        static: 1
        constant: "label"
        no field: error: Values$Subject has no field `absent`; it has hidden, boxed, numbers, nothing, hidden, inherited"#,
    );
}

#[test]
fn static_members_initialize_their_class() {
    assert_lines(
        r#"lazy: "initialized"
        add: 3
        class's own: "Lazy"
        of interface: INSTANCE
        instance method: error: Values$Subject.count is not static
        instance field: error: Values$Subject.boxed is not static
        broken: error: refused
        primitive class: error: int has no static members
        no class: error: a java.lang.String is not a class
        absent class: error: true"#,
    );
}

#[test]
fn the_jdk_is_called_through_its_api_alone() {
    assert_lines(
        r#"internal class: "b"
        internal field: 3
        protected: error: true
        unsafe: error: sun.misc.Unsafe.addressSize is internal to the JDK: call a method of its API, or read a field"#,
    );
}

#[test]
fn each_loader_has_its_own_classes_and_none_is_kept() {
    assert_lines(
        r#"same loader: "met"
        system loader: "met"
        other loader: error: Values$Twin.meet takes (Values$Missing), (Values$Twin), and not (Values$Twin) of another class loader
        found beside: true
        its static: 5
        described: Values$Twin{}
        loader collected: true"#,
    );
}

#[test]
fn calls_leave_no_references_and_work_on_any_thread() {
    assert_lines("many: 790\nother thread: 4");
}

#[test]
fn a_description_runs_no_code_of_the_application() {
    RUN.assert_lacks("application code ran");
    assert_lines(
        r#"describe null: null
        describe string: "a \"b\"\n\0é"
        describe boxes: [true, -1, 'c', '\u{d800}', 2, 3, 4, 0.5, 1e100]
        describe primitives: [[true], [-1], ['c'], [2], [3], [4], [5.0], [6.0], []]
        describe enums: [SMALL, LARGE]
        describe classes: [class int, class java.lang.String[]]
        describe exception: java.lang.IllegalStateException: "no"
        describe cycle: Values$Node{id=1, next=Values$Node{id=2, next=<cycle to Values$Node>}}
        describe shared: [[1], [1]]
        describe unfinished: ["", ArrayList{elementData=null, size=0, modCount=0}, {}]"#,
    );
}

#[test]
fn a_description_is_bounded() {
    assert_lines(
        r#"describe deep: Values$Node{id=1, next=Values$Node{id=2, next=Values$Node{...}}}
        describe huge array: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ... (1000000 in all)]
        describe sparse: {... (1 in all)}"#,
    );
    let long = format!("[{}", format!("\"{}\", ", "x".repeat(100)).repeat(10));
    RUN.assert_line(&format!("describe long: {}...", &long[..500]));
    let cut = |length| format!("\"{}\"... (1000000 chars)", "x".repeat(length));
    RUN.assert_line(&format!("describe huge string: {}", cut(476)));
    RUN.assert_line(&format!("describe huge inside: Values$Node{{id=1, next={}}}", cut(125)));
}

#[test]
fn the_common_collections_show_their_contents() {
    assert_lines(
        r#"describe lists: [[1, null], [1, 2], [3], [4], [5], [], [6], [7]]
        describe maps: [{0="v0", 1="v1"}, {0="v0", 1="v1"}, {0="v0", 1="v1", 2="v2"}, {0="v0", 1="v1"}, {}, {1=null}, {0="v0"}]
        describe sets: [[1, 2], [2, 1], [1, 2]]"#,
    );
    let first = String::from_iter((0..10).map(|key| format!("{key}=\"v{key}\", ")));
    RUN.assert_line(&format!("describe large tree: {{{first}... (100000 in all)}}"));
    RUN.assert_line(&format!("describe large map: {{{first}... (1000 in all)}}"));
    RUN.assert_line(&format!("describe crowded: {{{}}}", ["Values$Colliding{}=0"; 9].join(", ")));
    if !is_skipped_before(11) {
        RUN.assert_line("describe immutable: [[], [1], [1, 2], [1, 2, 3], [1], [], {1=2}, {}]");
    }
}
