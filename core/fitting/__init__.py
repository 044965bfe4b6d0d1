"""What selectors and learners share: the scikit-learn base class, and folds for tuning."""
