//! What a JVM runs, found out without disturbing it.

use std::io::{self, Read};
use std::path::Path;

use super::counters::Counters;
use super::process::Jvm;

/// The launcher's options whose value is the next argument.
const WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-exports --add-opens --add-reads --patch-module --enable-native-access --source";
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.";

impl Jvm {
    /// The main class, the jar or the source file.
    pub fn main_class(&self) -> Option<String> {
        let counters = Counters::of(self);
        let Some(command) = counters.text("sun.rt.javaCommand").filter(|command| !command.is_empty()) else {
            return self.main_argument();
        };
        // Spaces separate the command's words, and a jar's path may have some.
        let jar = counters.text("java.property.java.class.path").filter(|path| path.ends_with(".jar"));
        let word = command.split(' ').nth(command.starts_with(SOURCE_LAUNCHER).into());
        jar.filter(|jar| command.starts_with(jar)).or(word.map(str::to_owned))
    }

    /// Such as `21.0.2`.
    pub fn version(&self) -> Option<String> {
        Counters::of(self).text("java.property.java.version").or_else(|| {
            let maps = self.maps()?;
            let line = maps.lines().find(|line| line.ends_with("/libjvm.so"))?;
            let library = self.own_path(Path::new(&line[line.find('/')?..]));
            let release = library.ancestors().find_map(|folder| self.open(&folder.join("release")).ok())?;
            let release = io::read_to_string(release.take(1 << 16)).ok()?;
            Some(
                release
                    .lines()
                    .find_map(|line| line.strip_prefix("JAVA_VERSION="))?
                    .trim_matches('"')
                    .to_owned(),
            )
        })
    }

    fn main_argument(&self) -> Option<String> {
        let arguments = self.arguments();
        let mut arguments = arguments.iter().map(|argument| String::from_utf8_lossy(argument));
        // Any other launcher has arguments of its own.
        arguments.next().filter(|program| program.rsplit('/').next() == Some("java"))?;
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
}
