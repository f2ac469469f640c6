"""The clips and the compiled graph, kept up with the animator's edits."""
