type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the requests ask of a replica.
trait Subject {
    fn hello() -> Value;
    fn new(id: String) -> Self;
    fn update(&mut self, request: &Value) -> Result<()>;
    fn read(&self) -> Value;
    fn save(&self) -> Value;

    /// Takes in what another replica saved. A sync layer needs none.
    fn merge(&mut self, _state: Value) -> Result<()> {
        Err("there is no `merge`".into())
    }

    /// After a restart, a new replica gets what it had saved.
    fn load(&mut self, state: Value) -> Result<()> {
        self.merge(state)
    }

    // The rest are for a sync layer.
    fn connect(&mut self, _peer: String) {}
    fn disconnect(&mut self, _peer: String) {}
    fn receive(&mut self, _peer: String, _message: Value) -> Result<()> {
        Err("there is no `receive`".into())
    }
    fn tick(&mut self) {}
    fn take_outbox(&mut self) -> Vec<Value> {
        Vec::new()
    }
}

fn answer(objects: &mut BTreeMap<u64, Replica>, mut request: Value) -> Result<Value> {
    let op: String = from_value(request["op"].take())?;
    if op == "hello" {
        return Ok(Replica::hello());
    }
    let handle = from_value(request["handle"].take())?;
    if op == "new" || op == "load" {
        objects.insert(handle, Replica::new(from_value(request["replica"].take())?));
    }
    let target = objects.get_mut(&handle).ok_or("unknown handle")?;
    match op.as_str() {
        "new" => {}
        "read" => return Ok(json!({"value": target.read()})),
        "save" => return Ok(json!({"state": target.save()})),
        "update" => target.update(&request)?,
        "merge" => target.merge(request["state"].take())?,
        "load" => target.load(request["state"].take())?,
        "connect" => target.connect(from_value(request["peer"].take())?),
        "disconnect" => target.disconnect(from_value(request["peer"].take())?),
        "receive" => {
            let peer = from_value(request["from"].take())?;
            target.receive(peer, request["message"].take())?;
        }
        "tick" => target.tick(),
        _ => return Ok(json!({"error": format!("unknown op {op}")})),
    }
    let send = target.take_outbox();
    if send.is_empty() {
        return Ok(json!({}));
    }
    Ok(json!({"send": send}))
}

fn main() -> Result<()> {
    let mut objects = BTreeMap::new();
    for line in std::io::stdin().lines() {
        // Rust flushes stdout at each newline.
        println!("{}", answer(&mut objects, serde_json::from_str(&line?)?)?);
    }
    Ok(())
}
