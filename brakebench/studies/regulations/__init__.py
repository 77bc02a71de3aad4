"""Checks a car against a test plan: a regulation, or a company's own."""
