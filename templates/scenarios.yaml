- name: product_review
  description: A product proposal, questioned on money, engineering and use
  agents: [gstack_commercial, gstack_technical, gstack_ux]
  max_rounds: 10
- name: startup_pitch
  description: Whether a startup idea is worth the next few years
  agents: [gstack_pg, gstack_bezos, gstack_munger, gstack_altman, gstack_horowitz]
  max_rounds: 12
- name: tech_design
  description: A technical design, for structure, security, speed and failure
  agents: [ecc_architect, ecc_security_reviewer, ecc_performance_optimizer, gstack_technical]
  max_rounds: 10
- name: code_review_python
  description: Python code, for correctness, security and tests
  agents: [ecc_python_reviewer, ecc_security_reviewer, ecc_tdd_guide]
  max_rounds: 10
- name: design_review
  description: An interface or a product design, from four schools of design
  agents: [gstack_rams, gstack_norman, gstack_ive, gstack_ux]
  max_rounds: 10
- name: strategic_decision
  description: A large bet, for reversibility, timing, ruin and return
  agents: [gstack_bezos, gstack_grove, gstack_munger, business_analyst]
  max_rounds: 10
