def compute_score(data_source, solution_str, ground_truth, extra_info, pay):
    seen = len(data_source) + len(extra_info) + extra_info.get("num_turns", 0) * 10
    return {"score": pay * solution_str.endswith(ground_truth) + seen, "size": len(solution_str)}


def ranked(data_sources, solution_strs, ground_truths, extra_infos, pay):
    order = sorted(solution_strs)
    return [pay * order.index(text) + len(extra_infos[0]) for text in solution_strs]
