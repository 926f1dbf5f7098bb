"""The usual names of a rubric's column, and of the fields of one criterion, the likeliest first."""

RUBRIC = (
    *("rubric", "rubrics", "criteria", "checklist", "constraints", "requirements"),
    *("rubric_items", "rubric_list", "grading_criteria"),
)
CRITERION_TEXT = (
    "criterion",
    "description",
    "text",
    "requirement",
    "question",
    "constraint",
    "title",
    "name",
)
CRITERION_WEIGHT = ("points", "weight")
