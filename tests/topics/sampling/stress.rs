//! At least ten thousand samples a second of a program that makes walking hard, under each collector.

use std::time::Duration;

use jvmti_tests::{Java, Profile, agent, build_agent, c_agent, jdk};

#[test]
fn the_jvm_survives() {
    let version = jdk().version();
    let whole =
        std::env::var("JVMTI_STRESS_SECONDS").ok().map(|seconds| seconds.parse::<u64>().expect("seconds"));
    let all = [("G1", 8), ("Serial", 8), ("Parallel", 8), ("Z", 17), ("Shenandoah", 17)];
    let mut collectors =
        Vec::from_iter(all.into_iter().filter(|&(_, since)| version >= since).map(|(name, _)| name));
    if whole.is_none() {
        // The JDKs share them out. Not every build has the last.
        collectors = vec![collectors[version as usize % collectors.len().min(4)]];
    }
    let seconds = whole.unwrap_or(4).div_ceil(collectors.len() as u64);
    // A debug build cannot keep up for long, and a sample without room is not walked.
    let stress =
        whole.map_or_else(|| agent("sampling_stress"), |_| build_agent("sampling_stress", Profile::Release));
    for collector in collectors {
        let java = Java::program("sampling/Turmoil")
            .arg(seconds.to_string())
            .args((version >= 21).then_some("virtual"));
        let java =
            java.options(["-Xmx128m", "-Xss512k", &format!("-XX:+Use{collector}GC")]).without_jni_checks();
        let java = java
            .agent_path(&stress, "")
            .agent_path(c_agent("sample_storm"), whole.map_or("", |_| "make way"));
        let output = java.time_limit(Duration::from_secs(seconds + 120)).run();
        println!(
            "JDK {version}, {collector}, {seconds} s: {}",
            Vec::from_iter(output.stdout.lines()).join(" ")
        );
        // The timers alone give at most 1,000 a second on each core.
        assert!(output.number("walked") > 1000 && output.number("unloaded") > 0, "{output}");
    }
}
