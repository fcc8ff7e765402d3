//! The commands as an operator uses them on a service in a container.
//!
//! It needs root, JDK 11, util-linux and procps, so it runs only when it is named.

mod container;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use jvmti_tests::{Output, Running, agent, run_failing_tool, run_tool, spawn_tool};

use self::container::{AS_USER, Container, USER};

fn interrupt(command: Running) -> Output {
    run_tool(Command::new("kill").args(["-INT", &command.pid().to_string()]));
    command.finish()
}

#[test]
fn a_new_operator_profiles_and_watches_a_service() {
    let mut service = Container::start("exec", &[]);
    let listed = run_tool(&mut service.exec(&[], &["ps"]));
    let rows: Vec<Vec<_>> = listed.lines().map(|row| row.split_whitespace().collect()).collect();
    assert!(matches!(rows[1..], [ref row] if matches!(row[..], ["1", "54321", _, "Till", "-"])), "{listed}");
    assert!(!service.inside("/tmp/.java_pid1").exists());

    let alloc = spawn_tool(&mut service.jvmti("alloc", &["-o", "alloc.svg"]), 0);
    service.wait_for_tools("alloc");
    let mut watch = spawn_tool(&mut service.jvmti("watch", &["Till.price"]), 0);
    service.wait_for_tools("alloc,watch");
    service.sell("tea");
    watch.wait_for(r#""arguments":{"item":"tea","count":2},"result":6"#);
    let folder = fs::metadata(service.folder_with("lines")).unwrap();
    assert_eq!((folder.uid(), folder.gid(), folder.mode() & 0o777), (USER, USER + 1, 0o700));
    interrupt(watch);
    interrupt(alloc).assert_line("Wrote alloc.svg");
    let (graph, file) = (fs::read_to_string(service.work("alloc.svg")).unwrap(), service.work("alloc.svg"));
    assert!(graph.contains("Till.print") && fs::metadata(file).unwrap().uid() == 0, "{graph}");

    // The library is in the JVM once, and the results outlive the container.
    let trace = spawn_tool(&mut service.jvmti("trace", &["Till.price", "-o", "trace.json"]), 0);
    service.wait_for_tools("trace");
    let maps = fs::read_to_string(format!("/proc/{}/maps", service.pid)).unwrap();
    assert_eq!(
        maps.lines().filter(|line| line.contains(" r-xp ") && line.contains("libjvmti_tools")).count(),
        1
    );
    service.sell("jam");
    let file = service.work("trace.json");
    service.java.finish();
    trace.finish().assert_contains("has exited");
    assert!(fs::read_to_string(file).unwrap().contains("Till.price"));
}

#[test]
fn a_killed_command_loses_its_lease_and_another_keeps_its_own() {
    let mut service = Container::start("exec", &[]);
    let mut log = spawn_tool(&mut service.jvmti("log", &["Till.java:9"]), 0);
    service.wait_for_tools("log");
    let trace = spawn_tool(&mut service.jvmti("trace", &["Till.price", "-o", "a.json"]), 0);
    let folders = ["lines", "a.json"].map(|file| service.folder_with(file));
    service.wait_for_tools("trace,log");
    drop(trace);
    service.wait_for_tools("log");
    service.sell("tea");
    log.wait_for(r#""total":6"#);

    // The next command removes the folder of the dead one, once that is old.
    for folder in &folders {
        File::open(folder).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    run_tool(&mut service.jvmti("trace", &["Till.price", "--for", "1ms"]));
    assert_eq!(folders.map(|folder| folder.exists()), [true, false]);
    interrupt(log);
    service.finish();
}

#[test]
fn a_library_is_copied_in_or_used_where_it_is() {
    let service = Container::start("noexec", &[]);
    let cargo_jvmti = |subcommand, args: &[&str]| service.on_host("cargo-jvmti", subcommand, args);
    let through_proc = service.inside("/tmp/opt/libjvmti_tools.so");
    for library in ["/tmp/opt/libjvmti_tools.so", through_proc.to_str().unwrap()] {
        run_tool(&mut cargo_jvmti(
            "attach",
            &["--library", library, "--options", "trace,methods=Till.price"],
        ))
        .assert_contains("1 method")
        .assert_contains("Attached /tmp/opt/libjvmti_tools.so");
        run_tool(&mut cargo_jvmti("detach", &["--library", library]))
            .assert_contains("calls of `Till.price`");
    }

    let (mine, mut bytes) = (service.work("mine.so"), fs::read(agent("life")).unwrap());
    let attach = |options| cargo_jvmti("attach", &["--library", "mine.so", "--options", options]);
    fs::write(&mine, &bytes).unwrap();
    fs::set_permissions(&mine, fs::Permissions::from_mode(0o600)).unwrap();
    run_tool(&mut attach("case=commands"));
    run_failing_tool(&mut attach("say=error")).assert_contains("as asked");
    bytes.push(0);
    fs::write(&mine, bytes).unwrap();
    run_failing_tool(&mut attach("case=commands")).assert_contains("its earlier build is running");
    run_tool(&mut service.jvmti("detach", &[])).assert_contains("Detached mine.so");
    run_tool(&mut attach("case=commands"));
    run_tool(&mut service.jvmti("detach", &["--library", "mine.so"]));

    // Whoever has taken the folder of a copy could put code there.
    let maps = fs::read_to_string(format!("/proc/{}/maps", service.pid)).unwrap();
    let folders = maps
        .split_whitespace()
        .filter_map(|word| word.split_once("/agent-"))
        .map(|(folder, _)| service.inside(folder));
    let folders = BTreeSet::from_iter(folders);
    folders.iter().for_each(|folder| fs::create_dir(folder).unwrap());
    run_failing_tool(&mut attach("case=commands")).assert_contains("cannot use /var/tmp/jvmti-");
    folders.iter().for_each(|folder| fs::remove_dir(folder).unwrap());
    service.finish();
}

#[test]
fn root_follows_no_link_of_the_jvms_user() {
    let service = Container::start("exec", &[]);
    let secret = service.work("secret");
    fs::write(&secret, "secret").unwrap();
    let plant = |link: PathBuf, target: &Path| {
        let _ = fs::remove_file(&link);
        symlink(target, &link).and_then(|()| lchown(&link, Some(USER), None)).unwrap();
        link
    };
    plant(service.work("out.json"), &secret);
    plant(service.work("folder"), &service.work(""));
    for args in [["-o", "out.json"], ["-o", "folder/secret"], ["--library", "out.json"]] {
        run_failing_tool(service.jvmti("trace", &["Till.price"]).args(args))
            .assert_contains("is a link that belongs to the JVM's user");
    }

    let socket = plant(service.inside("/tmp/.java_pid1"), &secret);
    run_failing_tool(&mut service.jvmti("trace", &["Till.price"])).assert_contains("is not a socket");
    fs::remove_file(socket).unwrap();

    let trace = spawn_tool(&mut service.jvmti("trace", &["Till.price", "-o", "a.json"]), 1);
    service.wait_for_tools("trace");
    // It waits until the start is complete.
    run_tool(&mut service.jvmti("dump", &[]));
    let folder = service.folder_with("a.json");
    plant(folder.join("a.json"), &secret);
    fs::write(folder.join(".profile"), "").unwrap();
    let unwanted = ["a.json", ".profile"].map(|name| service.work(name));
    drop(service.java);
    trace.finish().assert_contains("has written no file");
    assert!(!unwanted.iter().any(|file| file.exists()));
    assert_eq!(fs::read(secret).unwrap(), b"secret");
}

#[test]
fn a_jvm_with_a_capability_lets_in_its_own_user_and_group() {
    let service =
        Container::start("exec", &["--inh-caps=+net_bind_service", "--ambient-caps=+net_bind_service"]);
    let trace = ["trace", "Till", "Till.price", "--for", "1ms"];
    let mut outside = Command::new(AS_USER[0]);
    outside.args(&AS_USER[1..]).arg("../unpacked/jvmti").args(["stop", &service.pid]);
    run_failing_tool(outside.current_dir(service.work(""))).assert_contains("has a /tmp of its own");
    run_tool(&mut service.exec(&AS_USER, &trace)).assert_contains("1 method");
    run_tool(&mut service.exec(&AS_USER, &["detach", "1"]))
        .assert_contains("Detached /tmp/opt/libjvmti_tools.so");
    // As under `docker exec`.
    run_tool(&mut service.exec(&["setpriv", "--bounding-set=-sys_ptrace"], &trace))
        .assert_contains("1 method");
    for (ids, cause) in [
        (["--reuid=54321", "--regid=54323"], "runs with group 54322"),
        (["--reuid=54323", "--regid=54322"], "belongs to user 54321"),
    ] {
        let prefix = ["setpriv", ids[0], ids[1], "--clear-groups"];
        run_failing_tool(&mut service.exec(&prefix, &trace)).assert_contains(cause);
    }
    service.finish();
}
