//! Budgets, recurring items, and the reports that set them beside what happened. Plans never post.

mod actuals;
mod budget;
mod budget_status;
mod due;
mod forecast;
mod habits;
mod item;
mod matching;
mod overview;
mod purse;
mod recurring;
mod recurring_list;
mod spending;

pub use budget::SetBudget;
pub use budget_status::BudgetStatus;
pub use forecast::Forecast;
pub use overview::MonthlyOverview;
pub use recurring::{RemoveRecurring, SaveRecurring};
pub use recurring_list::ListRecurring;
pub use spending::SpendingByCategory;
