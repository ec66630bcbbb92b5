@import com.google.common.base.Ascii
@import dev.sortie.results.Changes
@import dev.sortie.web.pages.*
@param RunView page
@param Integer node
@param Boolean byTime
!{var run = page.run();}
!{var cost = page.cost();}
!{var launch = run.launch();}
!{var figures = run.figures().stream().filter(it -> it.vars().equals(run.vars())).toList();}
@template.run.frame(page = page, tab = "overview", content = @`
  @template.run.troubles(page = page)
  <dl id="stats" class="stats">
    <div><dt>${run.ended() == null ? "Running for" : "Took"}</dt><dd>${Words.duration(run.started(), run.ended())}</dd></div>
    @if(page.isMatrix())
      <div><dt>Runs ended</dt><dd>${run.runs().stream().filter(it -> it.status().ended()).count()} <small>of ${run.runs().size()}</small></dd></div>
    @elseif(!run.steps().isEmpty())
      <div><dt>Steps done</dt><dd>${run.steps().stream().filter(it -> it.done()).count()} <small>of ${run.steps().size()}</small></dd></div>
    @endif
    @if(!run.nodes().isEmpty())
      <div><dt>Nodes</dt><dd>${run.nodes().size()} <small>${page.namedCluster() == null ? run.nodes().get(0).instanceType() : "of " + page.namedCluster()}</small></dd></div>
    @endif
    @if(cost != null)
      <div><dt>${run.hasMachines() ? "Cost so far" : "Cost"}</dt><dd>${Words.cost(cost)}</dd></div>
    @endif
    @if(launch != null)
      <div><dt>Zone</dt><dd>${launch.zone()} <small>@if(launch.dollarsPerHour() != null)${Words.dollars(launch.dollarsPerHour())} an hour@endif@if(launch.spotNodes() > 0) with ${launch.spotNodes()} on spot@endif</small></dd></div>
    @endif
    @if(launch != null && launch.budget() != null)
      <div><dt>Budget</dt><dd>${Words.dollars(launch.budget())} @if(run.hasMachines() && launch.budgetDeadline() != null)<small>runs out @template.ui.time(at = launch.budgetDeadline())</small>@endif</dd></div>
    @endif
    @if(run.hasMachines() && run.deadline() != null)
      <div><dt>Deadline</dt><dd>@template.ui.time(at = run.deadline())</dd></div>
    @endif
    @for(var figure : figures.subList(0, Math.min(3, figures.size())))
      <div>
        <dt>${figure.metric()}</dt>
        <dd class="${figure.regressed() ? "toned warn" : null}">${Words.number(figure.value())} <small>${figure.unit()}@if(figure.baseline() != null) ${Changes.percent(figure.baseline(), figure.value())} on its baseline@endif</small></dd>
      </div>
    @endfor
  </dl>

  @if(page.isMatrix())
    @template.run.children(page = page)
  @endif
  @if(page.hasMetrics() && run.removed() == null)
    <form id="curve-choice" class="toolbar" data-filter>
      <h2>Metrics</h2>
      <div class="actions">
        @template.run.nodeChoice(run = run, node = node)
        <select id="axis" name="x" aria-label="Horizontal axis">
          <option value="">By count</option>
          <option value="time" selected="${byTime}">By time</option>
        </select>
      </div>
    </form>
    @template.ui.charts(url = Links.with(page.address() + "/curves", "x", byTime ? "time" : null, "node", node), emptyTitle = run.ended() == null ? "No value has been printed yet" : "No metric was printed more than once")
  @endif

  @if(!run.steps().isEmpty())
    @template.run.steps(page = page)
    @if(!page.hasMetrics())
      <p id="no-metrics" class="dim">To see a curve while a step runs, give it a pattern for what it prints, such as <code>metrics: {loss: 'loss (\S+)'}</code>.</p>
    @endif
  @endif

  <div id="details" class="columns">
    @for(var part : java.util.List.of(java.util.Map.entry("Vars", run.vars()), java.util.Map.entry("Params", run.params()), java.util.Map.entry("Provenance", run.provenance())))
      @if(!part.getValue().isEmpty())
        <section>
          <h2>${part.getKey()}</h2>
          <dl class="card facts">
            @for(var fact : part.getValue().entrySet())
              <dt>${fact.getKey()}</dt><dd class="mono">${Ascii.truncate(fact.getValue(), 300, "…")}</dd>
            @endfor
          </dl>
        </section>
      @endif
    @endfor
  </div>
  <p id="record" class="dim">All of it as <a href="${page.api()}">run.json</a></p>
`)
