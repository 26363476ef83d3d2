"""Going on with a job that an older reader has worked on."""
