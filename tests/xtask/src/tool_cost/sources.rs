//! Source trees for javac: a generated one with generics, lambdas and inner classes, or a module of the JDK.

use std::fs;
use std::path::{Path, PathBuf};

use jvmti_tests::{jdk, run_tool};

const CLASSES: usize = 300;
const PACKAGES: usize = 20;

/// `$N` is the class's number and `$P` its package. `$OTHER` is another class.
const TEMPLATE: &str = r#"package $P;

import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class C$N<T extends Comparable<T>> implements Iterable<T> {
    public enum State { NEW, OPEN, CLOSED }

    private final Map<String, List<T>> groups = new TreeMap<>();
    private State state = State.NEW;

    public void add(String key, T value) {
        groups.computeIfAbsent(key, k -> new ArrayList<>()).add(value);
    }

    public <R> Map<String, Set<R>> map(Function<? super T, ? extends R> mapper) {
        return groups.entrySet().stream()
            .filter(entry -> entry.getValue().size() > $N % 7)
            .collect(Collectors.toMap(
                Map.Entry::getKey,
                entry -> entry.getValue().stream().map(mapper).collect(Collectors.toSet())));
    }

    public $OTHER<String> describe() {
        $OTHER<String> other = new $OTHER<>();
        for (T value : this) {
            switch (state) {
                case NEW: other.add("new", "value " + value + " of $N"); break;
                case OPEN: other.add("open", String.format("%s/%d", value, groups.size())); break;
                default: throw new IllegalStateException(state.name());
            }
        }
        return other;
    }

    public long checksum(int[] data) {
        long sum = $N;
        try (Scanner scanner = new Scanner(toString())) {
            for (int i = 0; i < data.length && scanner.hasNextInt(); i++) {
                sum = sum * 31 + (data[i] ^ scanner.nextInt()) % ($N + 1);
            }
        } catch (NoSuchElementException | ArithmeticException e) {
            return -1;
        } finally {
            state = State.CLOSED;
        }
        return sum;
    }

    @Override
    public Iterator<T> iterator() {
        Iterator<T> sorted = groups.values().stream().flatMap(List::stream).sorted().iterator();
        return new Iterator<T>() {
            @Override public boolean hasNext() { return sorted.hasNext(); }
            @Override public T next() { return sorted.next(); }
        };
    }
}
"#;

/// Writes the tree into `dir`, and gives a file for javac's `@` and the number of lines.
pub(crate) fn generate(dir: &Path) -> (PathBuf, usize) {
    let package = |number| format!("p{}", number % PACKAGES);
    let mut files = Vec::new();
    for number in 0..CLASSES {
        let other = (number * 7 + 1) % CLASSES;
        let source = TEMPLATE
            .replace("$OTHER", &format!("{}.C{other}", package(other)))
            .replace("$P", &package(number))
            .replace("$N", &number.to_string());
        let folder = dir.join(package(number));
        fs::create_dir_all(&folder).expect("a folder for a package");
        let file = folder.join(format!("C{number}.java"));
        fs::write(&file, source).expect("a source file");
        files.push(file);
    }
    list(dir, String::new(), &files)
}

/// As [`generate`], with a module from the JDK's `src.zip`.
pub(crate) fn of_module(dir: &Path, module: &str) -> Result<(PathBuf, usize), String> {
    let zip = jdk().home().join("lib/src.zip");
    if !zip.is_file() {
        return Err(format!("`--module` needs the JDK's sources, and {} is missing.", zip.display()));
    }
    let (root, entries) = (dir.join(module), format!("{module}/"));
    run_tool(jdk().tool("jar").current_dir(dir).arg("xf").arg(&zip).arg(entries));
    if !root.join("module-info.java").is_file() {
        return Err(format!("There is no module `{module}` in {}.", zip.display()));
    }
    let mut files = files_under(&root);
    files.retain(|file| file.extension().is_some_and(|kind| kind == "java"));
    Ok(list(dir, format!("-nowarn --patch-module \"{module}={}\"\n", root.display()), &files))
}

/// Writes javac's `arguments` and `files` into a file. Gives that, and the files' number of lines.
fn list(dir: &Path, mut arguments: String, files: &[PathBuf]) -> (PathBuf, usize) {
    let mut lines = 0;
    for file in files {
        arguments += &format!("\"{}\"\n", file.display());
        lines += fs::read(file).expect("a source file").iter().filter(|&&byte| byte == b'\n').count();
    }
    let file = dir.join("sources");
    fs::write(&file, arguments).expect("the list of sources");
    (file, lines)
}

pub(crate) fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).expect("a folder").map(|entry| entry.expect("an entry").path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
