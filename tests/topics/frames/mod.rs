//! Forced returns, popped frames and changed locals: what HotSpot does not survive is refused.

mod moments;
mod places;
