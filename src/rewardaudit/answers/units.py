"""Units that can be mistaken for each other."""

# Each row is one dimension, and each unit is its plural name followed by its other spellings.
_DIMENSIONS = (
    ("meters meter metres metre m", "centimeters centimeter centimetres centimetre cm",
     "kilometers kilometer kilometres kilometre km", "miles mile mi", "feet foot ft", "inches inch"),
    ("kilograms kilogram kilos kg", "grams gram g", "pounds pound lbs lb", "ounces ounce oz"),
    ("hours hour hrs h", "minutes minute mins min", "seconds second secs s",
     "days day", "weeks week", "years year"),
    ("liters liter litres litre l", "milliliters milliliter millilitres ml", "gallons gallon"),
    ("dollars dollar usd", "cents cent"),
    ("degrees degree", "radians radian rad"),
)  # fmt: skip
DIMENSIONS = tuple(tuple(unit.split() for unit in row) for row in _DIMENSIONS)


def is_unit(word: str) -> bool:
    return any(word.lower() in unit for row in DIMENSIONS for unit in row)


def other_units(unit: str) -> list[str]:
    """Units of the same dimension that are not `unit`."""
    for row in DIMENSIONS:
        if any(unit.lower() in spellings for spellings in row):
            return [spellings[0] for spellings in row if unit.lower() not in spellings]
    return []
