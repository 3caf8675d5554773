"""Submissions: results in a form that anyone can check, and the checks."""
