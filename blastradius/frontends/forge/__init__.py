"""GitHub and GitLab: finding the request that CI runs for, its one comment, and the files that set CI up."""
