package dev.shakedown.measured.database;

import static org.junit.jupiter.api.Assertions.assertNull;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.persistence.AttributeOverride;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.DiscriminatorColumn;
import jakarta.persistence.DiscriminatorValue;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import javax.validation.constraints.Min;
import javax.validation.constraints.NotNull;
import javax.validation.constraints.Past;
import javax.validation.constraints.Size;
import org.h2.Driver;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EntitiesTest extends OnH2 {
  enum Coat {
    SHORT,
    LONG
  }

  @MappedSuperclass
  static class Stored {
    @Id Long id;
  }

  @Embeddable
  static class Address {
    @NotNull String zip;
  }

  @Entity(name = "PetOwner")
  static class Owner extends Stored {
    @Version Long version;

    @Column(length = 8, nullable = false)
    @Size(min = 2, max = 20)
    String nickName;

    @Enumerated(EnumType.STRING)
    Coat likes;

    Coat dislikes;
    @Convert Coat coded;
    @Past LocalDateTime born;

    @AttributeOverride(name = "zip", column = @Column(name = "post"))
    Address home;

    @ManyToOne(optional = false)
    Owner bestFriend;

    @ManyToOne
    @JoinColumn(name = "boss", nullable = false)
    Owner manager;

    @NotNull @OneToMany List<Animal> pets;
    @Transient int cached;

    @NotNull(groups = Stored.class)
    String sometimes;

    Integer age;

    @Min(18)
    Integer getAge() {
      return age;
    }

    @Column(nullable = false)
    String getTitle() {
      return nickName;
    }
  }

  @Entity
  @Table(name = "animals")
  @DiscriminatorColumn(name = "kind")
  abstract static class Animal extends Stored {}

  @Entity
  @DiscriminatorValue("C")
  static class Cat extends Animal {
    boolean indoor;
  }

  @Entity(name = "Vehicle")
  @Inheritance(strategy = InheritanceType.JOINED)
  static class Vehicle extends Stored {}

  @Entity(name = "Van")
  static class Van extends Vehicle {
    int seats;
  }

  @BeforeEach
  void connectToDatabase() throws SQLException {
    open(new Driver());
  }

  private JsonNode entity(Class<?> type) {
    for (JsonNode entity : schema().path("entities")) {
      if (entity.get("name").asText().equals(type.getName())) {
        return entity;
      }
    }
    return null;
  }

  @Test
  void fieldsSayWhatTheirColumnsMustHold() {
    JsonNode owner = entity(Owner.class);
    assertJson("['pet_owner','PetOwner']", owner.get("tables"));
    assertJson(
        "[{'columns':['version'],'required':true},"
            + "{'columns':['nick_name','nickName'],'required':true,"
            + "'schema':{'type':'string','minLength':2,'maxLength':8}},"
            + "{'columns':['likes'],'schema':{'enum':['SHORT','LONG']}},"
            + "{'columns':['dislikes'],'schema':{'enum':[0,1]}},"
            + "{'columns':['born'],'schema':{'enum':['2000-01-01 12:00:00']}},"
            + "{'columns':['post','home_post'],'required':true,'schema':{'type':'string'}},"
            + "{'columns':['best_friend_id','bestFriend_id','best_friend','bestFriend'],'required':true},"
            + "{'columns':['boss'],'required':true},"
            + "{'columns':['age'],'schema':{'type':'integer','minimum':18}},"
            + "{'columns':['title'],'required':true},"
            + "{'columns':['id'],'required':true}]",
        owner.get("fields"));
  }

  @Test
  void aSubclassInASharedTableHasItsDiscriminator() {
    JsonNode cat = entity(Cat.class);
    assertJson("['animals']", cat.get("tables"));
    assertJson(
        "[{'columns':['indoor'],'required':true},{'columns':['id'],'required':true},"
            + "{'columns':['kind'],'required':true,'schema':{'enum':['C']}}]",
        cat.get("fields"));
    assertNull(entity(Animal.class));
  }

  @Test
  void aJoinedSubclassNamesItsParentsTable() {
    JsonNode van = entity(Van.class);
    assertJson("['van']", van.get("tables"));
    assertJson(
        "[{'columns':['seats'],'required':true},{'columns':['id'],'tables':['vehicle'],'required':true}]",
        van.get("fields"));
  }
}
