//! Cells that each hold an `Arc`, for the tables that are read in every event.
//!
//! It is `arc-swap`'s idea at a fifth of the instructions, most of which go into finding a thread-local from a shared
//! library. A reader writes the pointer that it borrows into a seat, which it picks by the address of its stack. A
//! writer that takes a pointer out of a cell turns each such loan into a reference of the reader's own. So neither
//! waits for the other, and whoever is last drops the value.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::{Arc, PoisonError, RwLock};

const SEAT_BITS: u32 = 7;
const SEATS: usize = 1 << SEAT_BITS;
/// How many seats a reader tries before it takes the lock.
const TRIES: usize = 8;
/// The bit in a seat's pointer that says that the reader owns a reference.
const OWNED: usize = 1;

pub(crate) struct Snapshots<T, const N: usize> {
    table: Box<Table<T, N>>,
    /// Held over one swap, or over one increment by a reader that found no seat.
    swapping: RwLock<()>,
    owns: PhantomData<Arc<T>>,
}

struct Table<T, const N: usize> {
    /// Each is null or from `Arc::into_raw`.
    cells: [AtomicPtr<T>; N],
    seats: [Seat<T>; SEATS],
}

/// Null if it is free. It fills a cache line, so that readers do not disturb each other.
#[repr(align(64))]
struct Seat<T>(AtomicPtr<T>);

impl<T, const N: usize> Default for Snapshots<T, N> {
    fn default() -> Self {
        // SAFETY: a table is pointers and padding, and null pointers are zeros.
        let table = unsafe { Box::new_zeroed().assume_init() };
        Self { table, swapping: RwLock::new(()), owns: PhantomData }
    }
}

impl<T, const N: usize> Snapshots<T, N> {
    /// Lends the value at `index` to `f`, which may take any time, and may read and change any cell.
    #[inline(always)]
    pub(crate) fn with<R>(&self, index: usize, f: impl FnOnce(&Arc<T>) -> R) -> Option<R> {
        match self.borrow(index, home_seat()).ok() {
            Some(loan) => Some(f(&loan.as_arc())),
            None => {
                std::hint::cold_path();
                self.get(index).as_ref().map(f)
            }
        }
    }

    /// As [`with`](Self::with), for a caller that has another way to the value: `otherwise` may run though it is there.
    #[inline(always)]
    pub(crate) fn with_or_else(&self, index: usize, f: impl FnOnce(&T), otherwise: impl FnOnce()) {
        // Out of line, so that the usual path saves no register for what `otherwise` captures.
        #[cold]
        #[inline(never)]
        fn leave_for<T>(seat: Sitting<'_, T>, otherwise: Option<impl FnOnce()>) {
            drop(seat);
            otherwise.into_iter().for_each(|otherwise| otherwise());
        }

        match self.borrow(index, home_seat()) {
            Ok(loan) => f(&loan.as_arc()),
            // The `Some` is a copy, so that only this arm puts the captures in memory.
            Err(Some(seat)) => leave_for(seat, Some(otherwise)),
            Err(None) => otherwise(),
        }
    }

    /// A reference of the caller's own.
    #[inline(never)]
    pub(crate) fn get(&self, index: usize) -> Option<Arc<T>> {
        let cell = &self.table.cells[index];
        NonNull::new(cell.load(Acquire))?;
        let home = home_seat();
        if let Some(loan) = (home..home + TRIES).find_map(|seat| self.borrow(index, seat % SEATS).ok()) {
            return Some(Arc::clone(&loan.as_arc()));
        }
        let _no_swap = self.swapping.read().unwrap_or_else(PoisonError::into_inner);
        let value = NonNull::new(cell.load(Acquire))?;
        // SAFETY: the cell's reference stays in it while the lock is held.
        Some(Arc::clone(&ManuallyDrop::new(unsafe { Arc::from_raw(value.as_ptr()) })))
    }

    /// It fails if the cell is empty or the seat is taken, and gives the seat if the cell has just changed.
    #[inline(always)]
    fn borrow(&self, index: usize, seat: usize) -> Result<Loan<'_, T>, Option<Sitting<'_, T>>> {
        const { assert!(align_of::<T>() > OWNED) };
        let (cell, seat) = (&self.table.cells[index], &self.table.seats[seat]);
        let seen = NonNull::new(cell.load(Relaxed)).ok_or(None)?;
        seat.0.compare_exchange(ptr::null_mut(), seen.as_ptr(), SeqCst, Relaxed).map_err(|_| None)?;
        let seat = Sitting(seat);
        // If it is still there, whoever takes it out will find the seat. The address may have been reused since the
        // first load, so only this pointer is followed.
        let value = cell.load(SeqCst);
        if value == seen.as_ptr() { Ok(Loan { value, _seat: seat }) } else { Err(Some(seat)) }
    }

    pub(crate) fn set(&self, index: usize, value: Option<Arc<T>>) {
        let new = value.map_or(ptr::null_mut(), |value| Arc::into_raw(value).cast_mut());
        let swapping = self.swapping.write().unwrap_or_else(PoisonError::into_inner);
        let old = self.table.cells[index].swap(new, SeqCst);
        drop(swapping);
        if old.is_null() {
            return;
        }
        // SAFETY: the swap has made the cell's reference ours.
        let own = unsafe { Arc::from_raw(old) };
        for seat in self.table.seats.iter().filter(|seat| seat.0.load(SeqCst) == old) {
            let gift = ManuallyDrop::new(Arc::clone(&own));
            if seat.0.compare_exchange(old, old.map_addr(|address| address | OWNED), AcqRel, Acquire).is_err()
            {
                drop(ManuallyDrop::into_inner(gift));
            }
        }
    }
}

impl<T, const N: usize> Drop for Snapshots<T, N> {
    fn drop(&mut self) {
        for value in self.table.cells.iter_mut().map(|cell| *cell.get_mut()).filter(|value| !value.is_null())
        {
            // SAFETY: it is the cell's reference, and no loan outlives the table.
            drop(unsafe { Arc::from_raw(value) });
        }
    }
}

/// Stacks are more than 64 KiB apart, so a thread mostly keeps its seat. Any seat would be correct.
#[inline(always)]
fn home_seat() -> usize {
    let on_stack = std::mem::MaybeUninit::<u8>::uninit();
    let region = (on_stack.as_ptr().addr() >> 16) as u32;
    (region.wrapping_mul(0x9e37_79b9) >> (u32::BITS - SEAT_BITS)) as usize
}

struct Sitting<'a, T>(&'a Seat<T>);

impl<T> Drop for Sitting<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn drop_gift<T>(marked: *mut T) {
            // SAFETY: a writer marks a seat with a reference that it gives away, and only its reader clears the seat.
            drop(unsafe { Arc::from_raw(marked.map_addr(|address| address & !OWNED)) });
        }

        let last = self.0.0.swap(ptr::null_mut(), AcqRel);
        if last.addr() & OWNED != 0 {
            drop_gift(last);
        }
    }
}

struct Loan<'a, T> {
    value: *mut T,
    _seat: Sitting<'a, T>,
}

impl<T> Loan<'_, T> {
    #[inline(always)]
    fn as_arc(&self) -> impl Deref<Target = Arc<T>> {
        // SAFETY: the value was in a cell after the seat was taken, so the cell or the seat holds a reference until
        // the loan ends. The result borrows the loan, and is never dropped.
        ManuallyDrop::new(unsafe { Arc::from_raw(self.value) })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::thread;

    use super::*;

    #[test]
    fn a_value_that_is_replaced_lasts_until_its_last_reader_is_done_even_without_seats() {
        fn read(cells: &Snapshots<u64, 1>, depth: usize) {
            let is_there = cells.with(0, |value| {
                if depth == 0 {
                    cells.set(0, None);
                } else {
                    read(cells, depth - 1);
                }
                assert_eq!(**value, 7);
            });
            assert!(is_there.is_some());
        }

        for taken in [0, SEATS] {
            let (cells, value) = (Snapshots::default(), Arc::new(7));
            cells.table.seats[..taken].iter().for_each(|seat| seat.0.store(ptr::dangling_mut(), Relaxed));
            let weak = Arc::downgrade(&value);
            cells.set(0, Some(value));
            read(&cells, 3);
            assert!(weak.upgrade().is_none() && cells.get(0).is_none());
        }
    }

    #[test]
    fn racing_readers_see_live_values_and_each_is_dropped_once() {
        struct Value<'a>(AtomicBool, &'a AtomicUsize);

        impl Drop for Value<'_> {
            fn drop(&mut self) {
                assert!(self.0.swap(false, Relaxed));
                self.1.fetch_add(1, Relaxed);
            }
        }

        const ROUNDS: usize = if cfg!(miri) { 40 } else { 50_000 };
        let dropped = AtomicUsize::new(0);
        let cells = Snapshots::<Value<'_>, 2>::default();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for round in 0..ROUNDS {
                        cells.with(round % 2, |value| {
                            if round % 8 == 0 {
                                cells.set(0, cells.get(1));
                            }
                            assert!(value.0.load(Relaxed));
                        });
                        cells.set(round % 2, Some(Arc::new(Value(true.into(), &dropped))));
                    }
                });
            }
        });
        drop(cells);
        assert_eq!(dropped.into_inner(), 3 * ROUNDS);
    }
}
