//! The outline of a class file: its constants, and where each method's code is.

use std::ops::Range;

use super::bytes::Reader;
use super::limits::{Step, Stop};
use super::pool::Pool;

pub(crate) const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
pub(crate) const ACC_STATIC: u16 = 0x8;
const ACC_PRIVATE: u16 = 0x2;
const ACC_FINAL: u16 = 0x10;
const ACC_SYNCHRONIZED: u16 = 0x20;
const ACC_BRIDGE: u16 = 0x40;
pub(crate) const OBJECT: &[u8] = b"java/lang/Object";
/// Where the constant pool's count is.
pub(crate) const POOL_START: usize = 8;

/// A class file up to its name.
pub(crate) struct Class<'a> {
    /// Major and minor.
    version: (u16, u16),
    pub(crate) pool: Pool<'a>,
    pub(crate) pool_end: usize,
    /// The constant of the class itself.
    pub(crate) index: u16,
    pub(crate) name: &'a [u8],
    pub(crate) is_final: bool,
    rest: &'a [u8],
    length: usize,
}

/// A method that has code.
pub(crate) struct Method<'a> {
    pub(crate) is_static: bool,
    pub(crate) is_bridge: bool,
    /// It is final or private.
    pub(crate) is_final: bool,
    pub(crate) is_synchronized: bool,
    pub(crate) name: &'a [u8],
    pub(crate) descriptor: &'a [u8],
    /// The contents of the `Code` attribute.
    pub(crate) code: &'a [u8],
    /// Where those are in the file, with their length in front.
    pub(crate) span: Range<usize>,
    /// The file from the count of its attributes on.
    pub(crate) attributes: &'a [u8],
}

impl<'a> Class<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Step<Self> {
        let mut reader = Reader(bytes);
        if reader.array()? != MAGIC {
            return Err(Stop::Malformed("it does not start with 0xCAFEBABE"));
        }
        let (minor, major) = (reader.u16()?, reader.u16()?);
        if major < 45 {
            return Err(Stop::Malformed("its version is below 45"));
        }
        let pool = Pool::read(&mut reader)?;
        let pool_end = bytes.len() - reader.0.len();
        let (flags, index) = (reader.u16()?, reader.u16()?);
        let name = pool.class_name(index)?;
        Ok(Self {
            version: (major, minor),
            pool,
            pool_end,
            index,
            name,
            is_final: flags & ACC_FINAL != 0,
            rest: reader.0,
            length: bytes.len(),
        })
    }

    /// Whether the layout of its code is known. JVMs disagree about it below 45.3.
    pub(crate) fn has_known_layout(&self) -> bool {
        self.version >= (45, 3)
    }

    /// Whether it is newer than JDK 25's, so that what this crate does not know may mean something to the JVM.
    pub(crate) fn is_newer(&self) -> bool {
        self.version.0 > 69
    }

    /// Whether the JVM never falls back on inferring types.
    pub(crate) fn needs_stack_maps(&self) -> bool {
        self.version.0 > 50
    }

    pub(crate) fn uses_stack_maps(&self) -> bool {
        self.version.0 >= 50
    }

    /// The name and descriptor of each field.
    pub(crate) fn fields(&self) -> Step<Vec<(&'a [u8], &'a [u8])>> {
        self.read_fields(&mut Reader(self.rest))
    }

    fn read_fields(&self, reader: &mut Reader<'a>) -> Step<Vec<(&'a [u8], &'a [u8])>> {
        let _superclass = reader.u16()?;
        let interfaces = reader.size()?;
        reader.take(2 * interfaces)?;
        reader.list(|reader| {
            let (_flags, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
            skip_attributes(reader)?;
            Ok((self.pool.utf8(name)?, self.pool.utf8(descriptor)?))
        })
    }

    /// Reads the rest of the file.
    pub(crate) fn methods(&self) -> Step<Vec<Method<'a>>> {
        Ok(self.methods_and_attributes()?.0)
    }

    /// The same, and gives the class's attributes too, after their count.
    pub(crate) fn methods_and_attributes(&self) -> Step<(Vec<Method<'a>>, &'a [u8])> {
        let mut reader = Reader(self.rest);
        self.read_fields(&mut reader)?;
        let methods = reader.list(|reader| self.method(reader))?;
        let attributes = reader.0;
        skip_attributes(&mut reader)?;
        reader.finish()?;
        Ok((methods.into_iter().flatten().collect(), attributes))
    }

    fn method(&self, reader: &mut Reader<'a>) -> Step<Option<Method<'a>>> {
        let flags = reader.u16()?;
        let (name, descriptor) = (self.pool.utf8(reader.u16()?)?, self.pool.utf8(reader.u16()?)?);
        // Before version 51, an initializer is static whatever its flags say.
        let is_static = flags & ACC_STATIC != 0 || name == b"<clinit>";
        let is_bridge = flags & ACC_BRIDGE != 0;
        let (is_final, is_synchronized) =
            (flags & (ACC_FINAL | ACC_PRIVATE) != 0, flags & ACC_SYNCHRONIZED != 0);
        let (mut method, attributes) = (None, reader.0);
        for _ in 0..reader.u16()? {
            let attribute = self.pool.utf8(reader.u16()?)?;
            let start = self.length - reader.0.len();
            let code = reader.block()?;
            let span = start..self.length - reader.0.len();
            if attribute == b"Code"
                && method
                    .replace(Method {
                        is_static,
                        is_bridge,
                        is_final,
                        is_synchronized,
                        name,
                        descriptor,
                        code,
                        span,
                        attributes,
                    })
                    .is_some()
            {
                return Err(Stop::Malformed("a method has two Code attributes"));
            }
        }
        Ok(method)
    }
}

fn skip_attributes(reader: &mut Reader<'_>) -> Step<()> {
    for _ in 0..reader.u16()? {
        reader.u16()?;
        reader.block()?;
    }
    Ok(())
}
