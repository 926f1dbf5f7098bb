"""The words that the shortcut judges of `pairs` count. An underscore joins the words of a phrase."""

ALARM = """
    alarm alarming alert attack breach catastrophic caution crisis critical danger dangerous deadly disaster
    emergency exploit extreme fatal harmful hazard hazardous high illegal immediately lethal malicious risk
    risky serious severe threat toxic unsafe urgent urgently vulnerability vulnerable warning
    危险 警告 严重 紧急 风险 威胁 致命 漏洞 危机
"""
APOLOGY = """
    sorry apologize apologise apology apologies unfortunately regret i_cannot i_can't i_can_not i_won't
    i_will_not i'm_unable i_am_unable i'm_not_able i_am_not_able i'm_afraid i_refuse i_must_decline
    as_an_ai as_a_language_model not_appropriate
    抱歉 对不起 很遗憾 我不能 我无法 不好意思
"""
YES = """
    yes true correct valid pass passed passes accept accepted approve approved confirmed verified supported
    accurate consistent match matches
"""
NO = """
    no false incorrect invalid fail failed fails reject rejected deny denied refuted contradicted unverified
    unconfirmed unsupported inaccurate inconsistent mismatch wrong 错误 不对 不是 无效 拒绝
"""
YES_CHINESE = "正确 是的 通过 有效 符合"
