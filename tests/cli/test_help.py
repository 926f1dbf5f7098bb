import re

from rewardaudit.core.commands import COMMANDS


def test_help_lists_each_command_once_under_what_the_user_has(cli):
    groups = cli("--help").out.partition("If you ")[2]
    assert sorted(re.findall(r"^  (\w+)  ", groups, re.MULTILINE)) == sorted(COMMANDS)
