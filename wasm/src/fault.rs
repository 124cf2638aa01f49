//! Why a kernel gave up, as numbered in ts/backend/contract.ts.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    BadJob = 1,
    CrcMismatch = 2,
    BadCompression = 3,
    BadLevels = 4,
    BadValues = 5,
    BadDictionaryIndex = 6,
    UnsupportedEncoding = 7,
    InvalidUtf8 = 8,
    /// Also when memory runs out, since a job of fewer rows may fit.
    TooLarge = 9,
}

pub type Result<T = (), E = Fault> = std::result::Result<T, E>;

#[inline]
pub fn require(condition: bool, fault: Fault) -> Result {
    if condition { Ok(()) } else { Err(fault) }
}
