//! What a JVM was started to run.

use super::counters::Counters;

/// The launcher's options whose value is the next argument.
const WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-exports --add-opens --add-reads --patch-module --enable-native-access --source";
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.";

/// The main class, the jar or the source file. `arguments` begin with the program.
pub(super) fn main_class(counters: &Counters, arguments: &[Vec<u8>]) -> Option<String> {
    let Some(command) = counters.text("sun.rt.javaCommand").filter(|command| !command.is_empty()) else {
        return main_argument(arguments);
    };
    // Spaces separate the command's words, and a jar's path may have some.
    let jar = counters.text("java.property.java.class.path").filter(|path| path.ends_with(".jar"));
    let word = command.split(' ').nth(command.starts_with(SOURCE_LAUNCHER).into());
    jar.filter(|jar| command.starts_with(jar)).or(word.map(str::to_owned))
}

/// Whether a program is the JDK's own launcher.
pub(super) fn is_java(program: &str) -> bool {
    let name = program.rsplit(std::path::is_separator).next().unwrap_or(program).to_ascii_lowercase();
    ["java", "javaw"].contains(&name.trim_end_matches(".exe"))
}

fn main_argument(arguments: &[Vec<u8>]) -> Option<String> {
    let mut arguments = arguments.iter().map(|argument| String::from_utf8_lossy(argument));
    // Any other launcher has arguments of its own.
    arguments.next().filter(|program| is_java(program))?;
    while let Some(argument) = arguments.next() {
        if WITH_VALUE.split_whitespace().any(|option| option == argument) {
            arguments.next();
        } else if let Some(module) = argument.strip_prefix("--module=") {
            return Some(module.to_owned());
        } else if !argument.starts_with(['-', '@']) {
            return Some(argument.into_owned()).filter(|name| !name.is_empty());
        }
    }
    None
}
