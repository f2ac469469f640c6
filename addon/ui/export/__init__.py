"""The Export and Pipeline panels."""
