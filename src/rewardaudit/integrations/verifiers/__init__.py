"""verifiers: the rubrics of releases up to 0.3, the tasks of later ones, and the results of both."""
