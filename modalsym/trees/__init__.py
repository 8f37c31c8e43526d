"""Modal trees and forests: alphabet, split search, growth, estimators and rules."""
