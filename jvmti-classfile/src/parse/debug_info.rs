//! What a class file says of its source: the file, the lines, and the names of variables.

use std::ops::Range;

use super::bytes::Reader;
use super::class::Class;
use super::code::Code;
use super::descriptor;
use super::error::Result;
use super::limits::Step;
use super::pool::Pool;

pub(crate) const LINES: &[u8] = b"LineNumberTable";
pub(crate) const VARIABLES: &[u8] = b"LocalVariableTable";

/// Of a method that has code. The texts are modified UTF-8.
#[derive(Debug)]
pub struct MethodDebugInfo<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// Its descriptor.
    pub descriptor: &'a [u8],
    /// The lines that have code in it.
    pub lines: Vec<u16>,
    /// The name of each parameter, if the class has it from `-g` or `-parameters`.
    pub parameter_names: Vec<Option<&'a [u8]>>,
}

/// An entry of a `LocalVariableTable`.
pub(crate) struct Variable<'a> {
    pub(crate) offsets: Range<usize>,
    pub(crate) name: &'a [u8],
    pub(crate) descriptor: &'a [u8],
    pub(crate) slot: u16,
}

/// The name of a class's source file, without a folder.
///
/// # Errors
///
/// If the file is malformed.
pub fn source_file(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let class = Class::read(bytes)?;
    let contents = find(class.methods_and_attributes()?.1, b"SourceFile", &class.pool)?;
    Ok(contents.map(|mut contents| class.pool.utf8(contents.u16()?)).transpose()?)
}

/// Reads that of each method.
///
/// # Errors
///
/// If the file is malformed.
pub fn debug_info(bytes: &[u8]) -> Result<Vec<MethodDebugInfo<'_>>> {
    let class = Class::read(bytes)?;
    let mut described = Vec::new();
    for method in class.methods()? {
        let code = Code::read(method.code, &class.pool)?;
        let variables = variables(&code, &class.pool)?;
        let parameters = descriptor::split(method.descriptor)?.0;
        // The JVM loads a class whatever this attribute holds.
        let listed = find(method.attributes, b"MethodParameters", &class.pool)?.and_then(|mut contents| {
            let names =
                (0..contents.u8().ok()?).map(|_| Some((contents.u16().ok()?, contents.u16().ok()?).0));
            names.collect::<Option<Vec<_>>>().filter(|names| names.len() == parameters.len())
        });
        let mut next = usize::from(!method.is_static);
        let name_of = |(number, parameter): (usize, &&[u8])| {
            let slot = next;
            next += descriptor::slots(parameter);
            let in_table =
                || variables.iter().find(|one| one.offsets.start == 0 && usize::from(one.slot) == slot);
            let listed = listed.as_ref().and_then(|names| class.pool.utf8(names[number]).ok());
            listed.or_else(|| Some(in_table()?.name))
        };
        described.push(MethodDebugInfo {
            name: method.name,
            descriptor: method.descriptor,
            lines: line_entries(&code)?.into_iter().map(|(_, line)| line).collect(),
            parameter_names: parameters.iter().enumerate().map(name_of).collect(),
        });
    }
    Ok(described)
}

/// The contents of one of the attributes that `list` begins with, after their count.
fn find<'a>(list: &'a [u8], name: &[u8], pool: &Pool<'a>) -> Step<Option<Reader<'a>>> {
    let all = Reader(list).list(|reader| Ok((reader.u16()?, reader.block()?)))?;
    Ok(all.into_iter().find(|&(index, _)| pool.utf8(index) == Ok(name)).map(|(_, contents)| Reader(contents)))
}

/// The number of each instruction that the table has a line for, with that line.
pub(crate) fn line_entries(code: &Code<'_>) -> Step<Vec<(usize, u16)>> {
    let mut entries = Vec::new();
    for table in code.attributes.iter().filter(|attribute| attribute.name == LINES) {
        let all = Reader(table.contents).list(|reader| Ok((reader.size()?, reader.u16()?)))?;
        entries.extend(all.into_iter().filter_map(|(offset, line)| Some((code.number(offset).ok()?, line))));
    }
    Ok(entries)
}

pub(crate) fn variables<'a>(code: &Code<'a>, pool: &Pool<'a>) -> Step<Vec<Variable<'a>>> {
    let mut all = Vec::new();
    for table in code.attributes.iter().filter(|attribute| attribute.name == VARIABLES) {
        all.extend(Reader(table.contents).list(|reader| {
            let (start, length) = (reader.size()?, reader.size()?);
            let (name, descriptor) = (pool.utf8(reader.u16()?)?, pool.utf8(reader.u16()?)?);
            Ok(Variable { offsets: start..start + length, name, descriptor, slot: reader.u16()? })
        })?);
    }
    Ok(all)
}
